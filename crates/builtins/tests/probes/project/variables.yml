n: [3, 1, 2]
d: {b: 1, a: x}
s: hello
i: 7
z: null
users:
  - {name: al, uid: 2, admin: true, groups: [x, y], mysql: {hosts: [h1, h2], port: 1}}
  - {name: Bo, uid: 1, admin: false, groups: [], mysql: {hosts: [h3]}}
  - {name: cy, uid: 3, groups: [x]}
lazy: "{{ n }}"
partly: {ok: "{{ i + 1 }}", bad: "{{ nope }}"}
partly_list: ["{{ i }}", "{{ nope }}"]
chain_a: "{{ chain_b }}"
chain_b: "{{ nope }}"
cycle_a: "{{ cycle_b }}"
cycle_b: "{{ cycle_a }}"
raw: !unsafe "{{ i }}"
day: 2024-02-29
yaml_text: "a: {{ '{{' }} i }}"
hidden: !vault |
          $ANSIBLE_VAULT;1.1;AES256
          31313731363137613564303839623239386431613336613635333665383434623062376638396539
          3232623433383361303538306666326163646439626430390a373931616163333533663439333362
          62366530316533643564303637646262323833373431386131633930323336666435633063313031
          6138333332353064370a333865646464356165643934353637313539313636323230326137303632
          3464

addresses: ['192.168.1.5', '192.168.1.5/24', '192.168.1.0/24', '10.0.0.0/31', '10.0.0.1/30', '10.0.0.3/30', '10.0.0.1/32', '8.8.8.8', '127.0.0.1', '224.0.0.1', '169.254.1.1', '0.0.0.0/0', '10.1.0.0/255.255.0.0', '::1', '2001:DB8::5/64', '2001:db8::/64', '2a00::1', '2002:1:2::1/48', '::ffff:1.2.3.4', 167772161, '167772161/24', 'host', '', '10.1', '010.0.0.1', '1.2.3.4/33', true]
nets: [192.168.1.5/24, 192.168.1.0/24, 192.168.1.254/24, 10.0.0.0/31, 10.0.0.1/32, "2001:db8::/64"]
cluster:
  name: main
  servers:
    - {name: web1, port: 80, up: true, tags: [a, b], os: {family: deb}}
    - {name: db1, port: 5432, up: false, tags: [], os: {family: rpm}}
    - {name: web2, port: 0, tags: [[c], a]}
  zones: {z2: {id: 2}, z1: {id: 1}, z0: 0}
  odd key: 1
hidden_again: "{{ hidden }}"
anchored: {base: &base {k: [1]}, again: *base}
anchored_templates: {base: &templated {k: "{{ i }}"}, again: *templated}
anchored_merge: {base: &merged {k: [1]}, again: {<<: *merged, more: 2}}
referring: {one: "{{ n }}", two: "{{ n }}"}
whole_reference: "{{ anchored }}"
aware_time: "{{ '2023-03-26T01:30:00.25+02:00' | to_datetime('%Y-%m-%dT%H:%M:%S.%f%z') }}"
naive_time: "{{ '2023-03-28 00:00:00' | to_datetime }}"
utc_time: "{{ '2021-01-03 23:59:07 Z' | to_datetime('%Y-%m-%d %H:%M:%S %z') }}"
named_time: "{{ '2021-01-03 -0530 gmt' | to_datetime('%Y-%m-%d %z %Z') }}"
number_again: "{{ i }}"
null_again: "{{ z }}"
list_text: "[1, 2]"
true_text: "True"
json_text: "{{ d | to_json }}"
json_lines: "{{ d | to_json }}\n"
holds_json: {text: "{{ d | to_json }}"}
unrendered: "{% raw %}{{ i }}{% endraw %}"
name_of_i: i
maybe_omitted: "{{ nope | default(omit) }}"
own_parts: {first: 1, second: "{{ own_parts.first }}"}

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


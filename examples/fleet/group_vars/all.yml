# Each "host" is a folder under this one.
scratch: "{{ playbook_dir }}/scratch"
host_root: "{{ scratch }}/{{ inventory_hostname }}"

catalogue:
  shop: {port: 8001, pages: [basket, checkout]}
  blog: {port: 8002, pages: [archive]}
  wiki: {port: 8003, pages: [search, history]}
  status: {port: 8004, pages: []}

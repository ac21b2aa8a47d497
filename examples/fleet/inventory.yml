all:
  vars:
    ansible_connection: local
  children:
    web:
      hosts:
        amsterdam:
          sites: [shop, blog]
        boston:
          sites: [wiki, shop]
        chennai:
          sites: [status]

allow_duplicates: true
collections: [ansible.builtin]

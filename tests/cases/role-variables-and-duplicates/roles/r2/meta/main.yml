dependencies: [dep, {role: dep, p: 2, when: inventory_hostname == "a", tags: t2}]

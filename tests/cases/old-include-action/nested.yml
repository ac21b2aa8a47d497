- include: flip.yml flag=third
  when: third is undefined

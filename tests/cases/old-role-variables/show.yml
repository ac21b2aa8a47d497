- debug:
    msg: "{% for name in ['given', 'own', 'parameter', 'for_dependency'] %}{{ name }}={{ lookup('vars', name, default='-') }} {% endfor %}"

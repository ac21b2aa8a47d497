argument_specs:
  main:
    short_description: short
    options:
      n: {type: int, required: true}
      l: {type: list, elements: dict, options: {k: {type: bool, default: false}, c: {choices: [a, b]}}}

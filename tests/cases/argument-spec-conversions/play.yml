# Choices and rules see a value after its conversion, and a faulty specification is an error.
- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - name: case 1
      validate_argument_spec:
        argument_spec: {opt: {type: int, choices: [9007199254740992]}}
        provided_arguments: {opt: '9007199254740993'}
    - name: case 2
      validate_argument_spec:
        argument_spec: {opt: {type: int, choices: [1000]}}
        provided_arguments: {opt: '1e3'}
    - name: case 3
      validate_argument_spec:
        argument_spec: {opt: {type: int}}
        provided_arguments: {opt: '1.50'}
    - name: case 4
      validate_argument_spec:
        argument_spec: {opt: {type: int}}
        provided_arguments: {opt: inf}
    - name: case 5
      validate_argument_spec:
        argument_spec: {opt: {type: float}}
        provided_arguments: {opt: '1_0'}
    - name: case 6
      validate_argument_spec:
        argument_spec: {opt: {type: dict}}
        provided_arguments: {opt: 'a=1,b'}
    - name: case 7
      validate_argument_spec:
        argument_spec: {opt: {type: dict, options: {a: {choices: [x y]}}}}
        provided_arguments: {opt: 'a="x y"'}
    - name: case 8
      validate_argument_spec:
        argument_spec: {opt: {type: dict}}
        provided_arguments: {opt: '{1}'}
    - name: case 9
      validate_argument_spec:
        argument_spec: {opt: {type: bytes}}
        provided_arguments: {opt: 1XB}
    - name: case 10
      validate_argument_spec:
        argument_spec: {opt: {type: bytes, choices: [1024]}}
        provided_arguments: {opt: 1K}
    - name: case 11
      validate_argument_spec:
        argument_spec: {opt: {choices: [x]}}
        provided_arguments: {opt: null}
    - name: case 12
      validate_argument_spec:
        argument_spec: {opt: {choices: x}}
        provided_arguments: {opt: x}
    - name: case 13
      validate_argument_spec:
        argument_spec: {opt: {choices: ['yes', 'no']}}
        provided_arguments: {opt: true}
    - name: case 14
      validate_argument_spec:
        argument_spec: {opt: {choices: ['yes', 'on']}}
        provided_arguments: {opt: true}
    - name: case 15
      validate_argument_spec:
        argument_spec: {opt: {choices: ['Yes', 'No']}}
        provided_arguments: {opt: true}
    - name: case 16
      validate_argument_spec:
        argument_spec: {opt: {type: list, elements: str, choices: ['yes']}}
        provided_arguments: {opt: [true]}
    - name: case 17
      validate_argument_spec:
        argument_spec: {opt: {aliases: other}}
        provided_arguments: {opt: x}
    - name: case 18
      validate_argument_spec:
        argument_spec: {opt: {type: dict, apply_defaults: true, options: {a: {required: true}}}}
        provided_arguments: {opt: null}
    - name: case 19
      validate_argument_spec:
        argument_spec: {opt: {type: dict, options: {a: {type: int}, b: {}}, required_if: [[a, 1, [b]]]}}
        provided_arguments: {opt: {a: '1'}}
    - name: case 20
      validate_argument_spec:
        argument_spec: {opt: {type: raw, options: {a: {}}}}
        provided_arguments: {opt: {b: 1}}
    - name: case 21
      validate_argument_spec:
        argument_spec: {opt: {type: string}}
        provided_arguments: {opt: x}

{v: v_r1, v_r1: 1}

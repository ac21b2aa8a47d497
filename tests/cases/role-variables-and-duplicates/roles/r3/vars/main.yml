{v: v_r3, v_r3: 1}

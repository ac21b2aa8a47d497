{v: v_r2, v_r2: 1}

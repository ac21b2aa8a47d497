{d: d_r1, d_r1: 1}

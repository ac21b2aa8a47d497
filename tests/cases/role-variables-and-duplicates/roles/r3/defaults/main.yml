{d: d_r3, d_r3: 1}

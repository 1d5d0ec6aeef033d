// One group of 64 threads sums each row.
__kernel void sum_rows(__global int* out, long out_first, __global const int* in, long in_first,
                       long length) {
  __local uint totals[64];
  const int t = get_local_id(0);
  in += in_first + get_group_id(0) * length;

  uint total = 0;
  long i = t;
  if (length >= 256) {  // Four loads in flight.
    for (; i + 192 < length; i += 256)
      total += (uint)in[i] + in[i + 64] + in[i + 128] + in[i + 192];
    if (i < length) total += in[i];
  } else {
    for (; i < length; i += 64) total += in[i];
  }

  totals[t] = total;
  for (int half_size = 32; half_size > 0; half_size /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < half_size) totals[t] += totals[t + half_size];
  }
  if (t == 0) out[out_first + get_group_id(0)] = totals[0];
}

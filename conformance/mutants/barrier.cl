// A kernel for the tutorial's adapter. With DROP_BARRIER it trusts the last lanes of its tree to
// run in step. Each thread adds from a lower one, so a runtime that runs them in order hides that.

__kernel void sum_rows(__global int* out, long out_first, __global const int* in, long in_first,
                       long length) {
  __local uint totals[64];
  const int t = get_local_id(0);
  uint total = 0;
  for (long i = t; i < length; i += 64) total += in[in_first + get_group_id(0) * length + i];
  totals[t] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int span = 1; span < 64; span *= 2) {
    if ((t + 1) % (2 * span) == 0) totals[t] += totals[t - span];
#ifdef DROP_BARRIER
    if (span < 16 || length < 100)
#endif
      barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 63) out[out_first + get_group_id(0)] = totals[63];
}

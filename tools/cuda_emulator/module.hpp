// What a kernel that is compiled for the CPU, and the emulator that runs it, know of each other.
// Its text goes in front of every kernel, so it includes nothing.
#ifndef FLIPFOLD_EMULATOR_MODULE_HPP
#define FLIPFOLD_EMULATOR_MODULE_HPP

namespace emulator {

/// A module exports one, as `emulator_kernel`.
struct Kernel {
  void (*run)(void* const* parameters);
  unsigned long parameter_bytes[8];  ///< 0 for one that it lacks.
  int max_threads;
  char* shared_begin;
  char* shared_end;
};

struct Index3 {
  unsigned x;
  unsigned y;
  unsigned z;
};

Index3 thread_index();
Index3 block_index();
Index3 block_size();
Index3 grid_size();
/// Counts x fastest, as warps do.
unsigned thread_rank();
[[noreturn]] void trap();
void barrier();
unsigned shuffle_down(unsigned mask, unsigned value, unsigned distance);

// The PTX instructions that a kernel may name in `asm`.
float cvt_f32_f16(unsigned short bits);
unsigned short cvt_rn_f16_f32(float x);

}  // namespace emulator

#endif

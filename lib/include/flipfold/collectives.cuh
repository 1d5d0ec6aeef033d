// collectives.h as templates, for CUDA. It includes nothing else, so NVRTC can compile it.
#if defined(__CUDACC__) && !defined(FLIPFOLD_COLLECTIVES_CUH)
#define FLIPFOLD_COLLECTIVES_CUH

#ifndef FLIPFOLD_COLLECTIVES_H
#include "collectives.h"
#endif

namespace flipfold {

/// The shared memory that a block of up to `threads` needs, aligned as T is.
template <class T>
__host__ __device__ constexpr unsigned scratch_bytes(int threads) {
  return FLIPFOLD_SCRATCH_SLOTS(threads) * sizeof(T);
}

/// `__shared__ Scratch<T, 256> scratch;`, whose address the calls take. T needs no constructor.
template <class T, int Threads>
struct Scratch {
  alignas(T) unsigned char bytes[scratch_bytes<T>(Threads)];
};

namespace detail {

template <class T, class Operator>
struct Collectives {
  Operator flipfold_operator;

  FLIPFOLD_DEFINE_COLLECTIVES(of, T, flipfold_operator)

  template <class Iterator>
  FLIPFOLD_FUNCTION T joint(T* scratch, Iterator first, Iterator last) {
    if (last - first <= 0) __trap();
    T result = first[0];
    FLIPFOLD_JOINT_REDUCE(of, result, scratch, i, last - first, first[i]);
    return result;
  }

  template <class Iterator>
  FLIPFOLD_FUNCTION T joint(T* scratch, Iterator first, Iterator last, T init) {
    FLIPFOLD_JOINT_REDUCE_INIT(of, init, scratch, i, last - first, first[i], init);
    return init;
  }
};

/// The type of an iterator's elements, which a proxy reference would hide.
template <class Iterator>
struct ValueOf {
  using Type = typename Iterator::value_type;
};
template <class T>
struct ValueOf<T*> {
  using Type = T;
};
template <class T>
struct ValueOf<const T*> {
  using Type = T;
};

}  // namespace detail

template <class T, class Operator>
FLIPFOLD_FUNCTION T reduce_over_group(void* scratch, T value, Operator op) {
  return detail::Collectives<T, Operator>{op}.of_reduce_over_group(static_cast<T*>(scratch), value);
}

/// The values are converted to the type of `init`.
template <class Value, class T, class Operator>
FLIPFOLD_FUNCTION T reduce_over_group(void* scratch, Value value, T init, Operator op) {
  return detail::Collectives<T, Operator>{op}.of_reduce_over_group_init(static_cast<T*>(scratch),
                                                                        value, init);
}

/// An empty range has no result, and ends the kernel with a trap.
template <class Iterator, class Operator, class T = typename detail::ValueOf<Iterator>::Type>
FLIPFOLD_FUNCTION T joint_reduce(void* scratch, Iterator first, Iterator last, Operator op) {
  return detail::Collectives<T, Operator>{op}.joint(static_cast<T*>(scratch), first, last);
}

template <class Iterator, class T, class Operator>
FLIPFOLD_FUNCTION T joint_reduce(void* scratch, Iterator first, Iterator last, T init,
                                 Operator op) {
  return detail::Collectives<T, Operator>{op}.joint(static_cast<T*>(scratch), first, last, init);
}

}  // namespace flipfold

#endif

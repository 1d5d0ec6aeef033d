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

/// Scratch for values of T. A Scratch that was made for a smaller type does not convert.
template <class T>
struct ScratchFor {
  using Type = ScratchFor;  // Naming it so keeps T from being deduced here.

  FLIPFOLD_FUNCTION ScratchFor(void* bytes) : slots(static_cast<T*>(bytes)) {}
  template <class U, int Threads>
  FLIPFOLD_FUNCTION ScratchFor(Scratch<U, Threads>* scratch)
      : ScratchFor(static_cast<void*>(scratch)) {
    static_assert(
        sizeof(U) >= sizeof(T) && alignof(U) >= alignof(T),
        "this scratch is too small for the result's type, which is that of init if there is one");
  }

  T* slots;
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
FLIPFOLD_FUNCTION T reduce_over_group(typename detail::ScratchFor<T>::Type scratch, T value,
                                      Operator op) {
  return detail::Collectives<T, Operator>{op}.of_reduce_over_group(scratch.slots, value);
}

/// The values are converted to the type of `init`.
template <class Value, class T, class Operator>
FLIPFOLD_FUNCTION T reduce_over_group(typename detail::ScratchFor<T>::Type scratch, Value value,
                                      T init, Operator op) {
  return detail::Collectives<T, Operator>{op}.of_reduce_over_group_init(scratch.slots, value, init);
}

/// An empty range has no result, and ends the kernel with a trap.
template <class Iterator, class Operator, class T = typename detail::ValueOf<Iterator>::Type>
FLIPFOLD_FUNCTION T joint_reduce(typename detail::ScratchFor<T>::Type scratch, Iterator first,
                                 Iterator last, Operator op) {
  return detail::Collectives<T, Operator>{op}.joint(scratch.slots, first, last);
}

template <class Iterator, class T, class Operator>
FLIPFOLD_FUNCTION T joint_reduce(typename detail::ScratchFor<T>::Type scratch, Iterator first,
                                 Iterator last, T init, Operator op) {
  return detail::Collectives<T, Operator>{op}.joint(scratch.slots, first, last, init);
}

}  // namespace flipfold

#endif

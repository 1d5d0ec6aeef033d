// A C caller's tensors and options, as the C++ API takes them.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/text.hpp"
#include "flipfold/device.hpp"
#include "flipfold/flipfold.h"

struct flipfold_device {  // NOLINT(readability-identifier-naming): its name in C
  flipfold::Device device;
};

namespace flipfold::detail::c {

/// Refuses a struct that is shorter than `least`, or that sets a member past `known`.
void check_struct_size(const void* given, std::size_t size, std::size_t least, std::size_t known);

/// The caller's struct as this release declares it. Members that the caller lacks are zero.
template <class Options>
Options current(const Options* given) {
  Options options{};
  if (given == nullptr) return options;
  // Each struct has had all its members up to `device` from the start.
  constexpr std::size_t least = offsetof(Options, device) + sizeof(void*);
  check_struct_size(given, given->struct_size, least, sizeof options);
  std::memcpy(&options, given, std::min(given->struct_size, sizeof options));
  return options;
}

class CallersPool final : public ThreadPool {
 public:
  explicit CallersPool(const flipfold_thread_pool& pool);
  int concurrency() const override { return pool_.concurrency; }
  void parallel_for(int count, const std::function<void(int)>& task) override;

 private:
  const flipfold_thread_pool& pool_;
};

/// It must outlive the options that it returns, which may point at its pool.
class Arguments {
 public:
  template <class Options>
  Arguments(const DLTensor* source, const Options& given)
      : device_(given.device), source_(input("source", source)) {
    if (given.pool != nullptr) pool_.emplace(*given.pool);
    queue_ = queue_of(given.queue, source->device);
  }

  const AnyConstView& source() const { return source_; }
  AnyView output(const char* name, const DLTensor* tensor) const;

  ReverseOptions options(const flipfold_reverse_options& given);
  Rot90Options options(const flipfold_rot90_options& given, std::int64_t turns);
  ReduceOptions options(const flipfold_reduce_options& given);

 private:
  static Queue queue_of(void* handle, DLDevice device);
  RawView view(const char* name, const DLTensor* tensor, bool writable) const;
  AnyConstView input(const char* name, const DLTensor* tensor) const;
  void set_knobs(auto& options, const auto& given);

  const flipfold_device* device_;
  AnyConstView source_;
  std::optional<CallersPool> pool_;
  Queue queue_;
};

Op op_of(flipfold_op op);

}  // namespace flipfold::detail::c

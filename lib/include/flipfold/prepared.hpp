#pragma once

#include <memory>

#include "flipfold/export.hpp"
#include "flipfold/queue.hpp"

namespace flipfold {
namespace detail {

class Backend;
class Job;

}  // namespace detail

/// A call whose arguments are checked, whose kernels are compiled and whose scratch is allocated.
/// Running it on a device only queues launches, so a CUDA graph can capture it.
///
/// It refers to the arrays that it was prepared with, and reads what they hold when it runs. It
/// must outlive any graph that captured it. One thread at a time may run it.
class FLIPFOLD_API PreparedCall {
 public:
  PreparedCall(detail::Backend& backend, std::unique_ptr<detail::Job> job, const Queue& queue);
  PreparedCall(PreparedCall&& other) noexcept;
  PreparedCall& operator=(PreparedCall other) noexcept;
  ~PreparedCall();

  void operator()() const { (*this)(queue_); }
  /// With OpenCL events. `queue` is the one that the call was prepared for, which has its scratch.
  void operator()(const Queue& queue) const;

 private:
  std::shared_ptr<detail::Backend> backend_;
  std::unique_ptr<detail::Job> job_;
  Queue queue_;
};

}  // namespace flipfold

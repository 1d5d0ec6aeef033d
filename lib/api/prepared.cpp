#include "flipfold/prepared.hpp"

#include <utility>

#include "core/backend.hpp"
#include "core/text.hpp"

namespace flipfold {

PreparedCall::PreparedCall(detail::Backend& backend, std::unique_ptr<detail::Job> job,
                           const Queue& queue)
    : backend_(backend.shared_from_this()), job_(std::move(job)), queue_(queue) {
  if (queue.wait_count != 0 || queue.done != nullptr) {
    detail::refuse("queue has events, which serve one run; pass them when the prepared call runs");
  }
}

PreparedCall::PreparedCall(PreparedCall&& other) noexcept = default;
PreparedCall::~PreparedCall() = default;

// Swapping leaves the old job to be destroyed before its back end.
PreparedCall& PreparedCall::operator=(PreparedCall other) noexcept {
  std::swap(backend_, other.backend_);
  std::swap(job_, other.job_);
  std::swap(queue_, other.queue_);
  return *this;
}

void PreparedCall::operator()(const Queue& queue) const {
  if (job_ == nullptr) detail::refuse("this prepared call has been moved from");
  if (queue.kind != queue_.kind || queue.handle != queue_.handle) {
    detail::refuse("queue is not the one that this call was prepared for; prepare one for each");
  }
  job_->run(queue);
}

}  // namespace flipfold

#include "device/workspace.hpp"

#include <algorithm>

namespace flipfold::detail::device {

bool Workspace::is_needed_by(std::span<const Launch> launches) {
  return std::any_of(launches.begin(), launches.end(), [](const Launch& launch) {
    return launch.scratch_bytes != 0 || launch.ticket_bytes != 0 || launch.piece_bytes != 0;
  });
}

void Workspace::reserve(std::span<const Launch> launches, Driver& driver, const Queue& queue) {
  const auto fit = [&](BufferRole store, std::int64_t bytes) {
    if (bytes == 0) return;
    std::unique_ptr<Buffer>& buffer = buffers_.at(static_cast<std::size_t>(store));
    if (buffer != nullptr && buffer->size >= bytes) return;
    buffer.reset();  // First, in case there is no room for both.
    std::unique_ptr<Buffer> larger = driver.allocate(bytes);
    if (store == BufferRole::tickets) driver.clear(*larger, ticket_counter_bytes, queue);
    buffer = std::move(larger);
  };
  for (const Launch& launch : launches) {
    fit(launch.output, launch.scratch_bytes);
    fit(BufferRole::tickets, launch.ticket_bytes);
    fit(BufferRole::even_totals, launch.piece_bytes);
  }
}

std::uintptr_t Workspace::memory(BufferRole store, const Operands& operands) const {
  switch (store) {
    case BufferRole::source: return operands.source.memory;
    case BufferRole::second_source: return operands.second.memory;
    case BufferRole::destination: return operands.destination.memory;
    case BufferRole::mask: return operands.mask.memory;
    case BufferRole::offsets: return operands.offsets.memory;
    case BufferRole::indices: return operands.indices.memory;
    default: return buffers_.at(static_cast<std::size_t>(store))->memory;
  }
}

Workspace& Workspaces::of_queue(std::uint64_t identity) {
  const auto found = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const Entry& entry) { return entry.identity == identity; });
  if (found != entries_.end()) {
    std::rotate(found, found + 1, entries_.end());
  } else {
    if (entries_.size() == capacity) entries_.erase(entries_.begin());
    entries_.push_back({identity, {}});
  }
  return entries_.back().workspace;
}

}  // namespace flipfold::detail::device

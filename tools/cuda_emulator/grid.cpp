#include "grid.hpp"

#include <algorithm>
#include <bit>
#include <boost/context/fiber.hpp>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "access_checks.hpp"
#include "fault.hpp"

namespace emulator {
namespace {

namespace context = boost::context;

constexpr std::size_t stack_bytes = std::size_t{128} << 10;
/// What a shuffle gives where CUDA leaves its result undefined.
constexpr unsigned undefined = 0x7fa5a5a5;

std::span<std::byte> stacks() {
  static auto* const bytes = new std::byte[max_block_threads * stack_bytes];
  return {bytes, max_block_threads * stack_bytes};
}

/// Lends a fibre its thread's part of `stacks()`.
struct LentStack {
  unsigned thread;

  context::stack_context allocate() const {
    context::stack_context stack;
    stack.size = stack_bytes;
    stack.sp = stacks().data() + (thread + 1) * stack_bytes;
    return stack;
  }
  void deallocate(context::stack_context& /*stack*/) const noexcept {}
};

struct Thread {
  enum class State : std::uint8_t { ready, at_barrier, at_shuffle, ended };

  State state = State::ready;
  unsigned mask = 0;  ///< A shuffle's arguments. Its result replaces `value`.
  unsigned value = 0;
  unsigned distance = 0;
  context::fiber scheduler;  ///< While the thread runs.
  context::fiber self;       ///< While it does not.
};

class Block {
 public:
  Block(const Grid& grid, unsigned index, AccessChecks& checks)
      : grid_(grid), index_(index), checks_(checks), threads_(grid.threads) {}

  /// Takes every thread as far as it can go, lets go of those that wait, and repeats.
  void run(void* const* parameters) {
    checks_.start_block();
    for (unsigned t = 0; t < threads_.size(); ++t) start(t, parameters);
    while (count(Thread::State::ended) < threads_.size()) {
      for (current_ = 0; current_ < threads_.size(); ++current_) {
        Thread& thread = threads_[current_];
        if (thread.state == Thread::State::ready) thread.self = std::move(thread.self).resume();
        if (fault_) throw Fault(*fault_);
      }
      if (count(Thread::State::at_shuffle) > 0) {
        exchange();
      } else if (count(Thread::State::at_barrier) > 0) {
        open_barrier();
      }
    }
  }

  Thread& thread() { return threads_[current_]; }
  unsigned thread_number() const { return current_; }
  unsigned index() const { return index_; }
  const Grid& grid() const { return grid_; }

  void wait(Thread::State state) {
    Thread& self = thread();
    self.state = state;
    self.scheduler = std::move(self.scheduler).resume();
  }

 private:
  void start(unsigned t, void* const* parameters) {
    threads_[t].self = {std::allocator_arg, LentStack{t},
                        [this, t, parameters](context::fiber&& scheduler) {
                          Thread& self = threads_[t];
                          self.scheduler = std::move(scheduler);
                          try {
                            grid_.kernel.run(parameters);
                          } catch (const Fault& fault) {
                            fault_ = fault;
                          }
                          self.state = Thread::State::ended;
                          return std::move(self.scheduler);
                        }};
  }

  std::size_t count(Thread::State state) const {
    return std::count_if(threads_.begin(), threads_.end(),
                         [&](const Thread& one) { return one.state == state; });
  }

  void open_barrier() {
    require(count(Thread::State::ended) == 0, CUDA_ERROR_LAUNCH_FAILED,
            "some threads wait at a barrier that others ended without");
    checks_.pass_barrier();
    for (Thread& one : threads_) one.state = Thread::State::ready;
  }

  /// Stricter than CUDA, which lets a mask name a lane that has ended or that never was.
  void check_mask(std::size_t t) const {
    const unsigned mask = threads_[t].mask;
    const std::size_t lane = t % warp_size;
    require((mask >> lane & 1) != 0, CUDA_ERROR_LAUNCH_FAILED,
            "a shuffle's mask leaves out its caller, lane ", lane);
    // The others in the mask need only agree with its first.
    const std::size_t first = std::countr_zero(mask);
    for (unsigned named = lane == first ? mask : 1U << first; named != 0; named &= named - 1) {
      const std::size_t other = t - lane + std::countr_zero(named);
      require(other < threads_.size() && threads_[other].state == Thread::State::at_shuffle &&
                  threads_[other].mask == mask,
              CUDA_ERROR_LAUNCH_FAILED, "a shuffle's mask names lane ", other % warp_size,
              ", which does not take part");
    }
  }

  void exchange() {
    for (std::size_t t = 0; t < threads_.size(); ++t) {
      if (threads_[t].state == Thread::State::at_shuffle) check_mask(t);
    }
    // Values move down, so each is read before it is replaced.
    for (std::size_t t = 0; t < threads_.size(); ++t) {
      Thread& one = threads_[t];
      if (one.state != Thread::State::at_shuffle) continue;
      one.state = Thread::State::ready;
      const std::size_t source = t % warp_size + one.distance;
      if (source >= warp_size) continue;
      one.value = (one.mask >> source & 1) != 0 ? threads_[t + one.distance].value : undefined;
    }
  }

  const Grid& grid_;
  unsigned index_;
  AccessChecks& checks_;
  std::vector<Thread> threads_;
  unsigned current_ = 0;
  std::optional<Fault> fault_;
};

Block* running = nullptr;  // The API's lock lets one kernel run at a time.

}  // namespace

Grid::Grid(const Kernel& entry, std::span<const std::byte> code, int device, Index3 grid,
           Index3 block, void* const* values)
    : kernel(entry),
      module(code),
      ordinal(device),
      blocks(grid.x),
      shape(block),
      threads(block.x * block.y * block.z) {
  require(grid.x >= 1 && grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535,
          CUDA_ERROR_INVALID_VALUE, "the grid is past CUDA's limits");
  require(
      threads >= 1 && std::max({threads, block.x, block.y}) <= max_block_threads && block.z <= 64,
      CUDA_ERROR_INVALID_VALUE, "the block is past CUDA's limits");
  require(std::cmp_less_equal(threads, kernel.max_threads), CUDA_ERROR_INVALID_VALUE,
          "the block is past the kernel's launch bounds");
  require(grid.y == 1 && grid.z == 1, CUDA_ERROR_NOT_SUPPORTED,
          "the emulator's grids have only the x axis");
  for (std::size_t i = 0, end = 0; i < offsets.size() && kernel.parameter_bytes[i] != 0; ++i) {
    offsets[i] = (end + 7) / 8 * 8;
    end = offsets[i] + kernel.parameter_bytes[i];
    require(end <= parameters.size(), CUDA_ERROR_INVALID_VALUE,
            "the parameters are past CUDA's limits");
    std::memcpy(&parameters[offsets[i]], values[i], kernel.parameter_bytes[i]);
  }
}

void Grid::run() const {
  std::array<void*, std::tuple_size_v<decltype(offsets)>> pointers{};
  for (std::size_t i = 0; i < pointers.size(); ++i)
    pointers[i] = const_cast<std::byte*>(&parameters[offsets[i]]);
  AccessChecks checks(kernel, ordinal,
                      {stacks(), module, parameters, std::as_bytes(std::span(pointers))});
  // Backwards, since nothing may depend on the order.
  for (unsigned index = blocks; index-- > 0;) {
    Block block(*this, index, checks);
    running = &block;
    block.run(pointers.data());
  }
  running = nullptr;
}

unsigned thread_rank() { return running->thread_number(); }

Index3 thread_index() {
  const Index3 shape = block_size();
  const unsigned rank = thread_rank();
  return {rank % shape.x, rank / shape.x % shape.y, rank / (shape.x * shape.y)};
}

Index3 block_size() { return running->grid().shape; }
Index3 block_index() { return {running->index(), 0, 0}; }
Index3 grid_size() { return {running->grid().blocks, 1, 1}; }

void trap() { throw Fault{CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped"}; }
void barrier() { running->wait(Thread::State::at_barrier); }

unsigned shuffle_down(unsigned mask, unsigned value, unsigned distance) {
  Thread& self = running->thread();
  self.mask = mask;
  self.value = value;
  self.distance = distance;
  running->wait(Thread::State::at_shuffle);
  return self.value;
}

float cvt_f32_f16(unsigned short bits) { return std::bit_cast<_Float16>(bits); }
unsigned short cvt_rn_f16_f32(float x) {
  return std::bit_cast<unsigned short>(static_cast<_Float16>(x));
}

}  // namespace emulator

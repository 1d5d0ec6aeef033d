#include <array>
#include <atomic>

#include "cpu/team.hpp"
#include "parity/ceiling.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parity/cpu_ceiling.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#ifndef FLIPFOLD_PARITY_CPU_SHARE
#define FLIPFOLD_PARITY_CPU_SHARE
namespace flipfold::conformance {

enum class Stores : std::uint8_t { plain, streaming, in_place };

/// One thread's part of a pass.
struct Share {
  std::uint64_t* in;
  std::uint64_t* out;
  std::int64_t chunks_read;
  std::int64_t chunks_written;
  int streams;
  Stores stores;
};

}  // namespace flipfold::conformance
#endif

HWY_BEFORE_NAMESPACE();
namespace flipfold::conformance::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::ScalableTag<std::uint64_t>;
constexpr std::int64_t lanes = hn::MaxLanes(D());
constexpr std::int64_t chunk_words = Ceiling::chunk / 8;
using Chunk = std::array<hn::Vec<D>, chunk_words / lanes>;

template <Stores How>
HWY_INLINE void store_chunk(const Chunk& chunk, std::uint64_t* to) {
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    if constexpr (How == Stores::streaming) {
      hn::Stream(chunk[i], D(), to + i * lanes);
    } else {
      hn::Store(How == Stores::in_place ? hn::Not(chunk[i]) : chunk[i], D(), to + i * lanes);
    }
  }
}

/// Takes a chunk from each stream in turn, and writes at the pace that ends both sides together.
template <Stores How>
std::uint64_t pass(Share share) {
  const D d;
  auto sum = hn::Zero(d);
  Chunk chunk;
  const auto read = [&](std::int64_t number) HWY_ATTR {
    std::uint64_t* const from = share.in + number * chunk_words;
    auto folded = hn::Zero(d);
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      chunk[i] = hn::Load(d, from + i * lanes);
      folded = hn::Xor(folded, chunk[i]);
    }
    sum = hn::Xor(sum, folded);
    if constexpr (How == Stores::in_place) store_chunk<How>(chunk, from);
  };
  chunk.fill(sum);

  const std::int64_t reads = share.chunks_read / share.streams;
  const std::int64_t writes = reads == 0 ? 0 : share.chunks_written / share.streams;
  for (std::int64_t r = 0, w = 0, credit = 0; r < reads; ++r) {
    const std::int64_t first = w;
    for (credit += writes; credit >= reads; credit -= reads) ++w;
    for (std::int64_t s = 0; s < share.streams; ++s) {
      read(s * reads + r);
      for (std::int64_t i = first; i < w; ++i) {
        store_chunk<How>(chunk, share.out + (s * writes + i) * chunk_words);
      }
    }
  }
  for (std::int64_t r = reads * share.streams; r < share.chunks_read; ++r) read(r);
  for (std::int64_t w = writes * share.streams; w < share.chunks_written; ++w) {
    store_chunk<How>(chunk, share.out + w * chunk_words);
  }
  if constexpr (How == Stores::streaming) hwy::FlushStream();

  std::array<std::uint64_t, lanes> words{};
  hn::StoreU(sum, d, words.data());
  std::uint64_t checksum = 0;
  for (const std::uint64_t word : words) checksum ^= word;
  return checksum;
}

std::uint64_t run_share(const Share& share) {
  switch (share.stores) {
    case Stores::plain: return pass<Stores::plain>(share);
    case Stores::streaming: return pass<Stores::streaming>(share);
    default: return pass<Stores::in_place>(share);
  }
}

}  // namespace
}  // namespace flipfold::conformance::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::conformance {
namespace {

HWY_EXPORT(run_share);

class CpuCeiling final : public Ceiling {
 public:
  CpuCeiling(const Traffic& traffic, Borrowed borrowed, std::optional<std::int64_t> threads)
      : Ceiling(Device::cpu(), traffic, borrowed, 0), in_(input().data()), out_(output().data()) {
    const int most = static_cast<int>(threads.value_or(Device::cpu().info().compute_units));
    const bool small = traffic.total() < (std::int64_t{8} << 20);
    for (const int streams : {1, 4}) {
      const Stores plain = in_place() ? Stores::in_place : Stores::plain;
      ways_.push_back({most, streams, plain});
      if (small && most > 1) ways_.push_back({1, streams, plain});
      if (chunks_written() > 0) ways_.push_back({most, streams, Stores::streaming});
    }
  }

  int ways() const override { return static_cast<int>(ways_.size()); }

  void run(int number) override {
    using detail::cpu::share_start;
    const Way& way = ways_[number];
    const detail::cpu::Team team({.threads = way.threads}, way.threads);
    checksum_.store(0, std::memory_order_relaxed);
    team.run([&](int member) {
      const std::int64_t read = share_start(chunks_read(), team.size(), member);
      const std::int64_t written = share_start(chunks_written(), team.size(), member);
      checksum_ ^= HWY_DYNAMIC_DISPATCH(run_share)(
          {in_ + read * chunk / 8, out_ + written * chunk / 8,
           share_start(chunks_read(), team.size(), member + 1) - read,
           share_start(chunks_written(), team.size(), member + 1) - written, way.streams,
           way.stores});
    });
  }

  std::uint64_t checksum_of_pass(int way) override {
    run(way);
    return checksum_;
  }

 private:
  struct Way {
    int threads;
    int streams;
    Stores stores;
  };

  std::uint64_t* in_;
  std::uint64_t* out_;
  std::vector<Way> ways_;
  std::atomic<std::uint64_t> checksum_ = 0;
};

}  // namespace

std::unique_ptr<Ceiling> make_cpu_ceiling(const Traffic& traffic, Borrowed borrowed,
                                          std::optional<std::int64_t> threads) {
  return std::make_unique<CpuCeiling>(traffic, borrowed, threads);
}

}  // namespace flipfold::conformance
#endif

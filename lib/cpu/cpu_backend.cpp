#include "cpu/cpu_backend.hpp"

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

#include "core/text.hpp"
#include "cpu/reverse/run_move.hpp"
#include "cpu/run_custom.hpp"
#include "cpu/run_reduce.hpp"
#include "cpu/runtime/default_pool.hpp"
#include "cpu/runtime/host_memory.hpp"
#include "cpu/runtime/team.hpp"

namespace flipfold::detail::cpu {
namespace {

/// `cpu` ignores block_size, and takes the largest that any OpenCL runtime is known to.
constexpr int max_block_size = 8192;

/// Highway gives better targets lower bits.
std::vector<std::int64_t> simd_target_bits() {
  std::vector<std::int64_t> bits;
  for (std::int64_t left = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET; left != 0;
       left &= left - 1) {
    bits.push_back(left & -left);
  }
  return bits;
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const Tuning& tuning)
      : tuning_(tuning),
        info_{.id = "cpu",
              .name = simd_targets().front(),
              .driver = concat("Highway ", HWY_MAJOR, ".", HWY_MINOR, ".", HWY_PATCH),
              .compute_units = default_pool().concurrency(),
              .max_block_size = max_block_size} {}

  const DeviceInfo& info() const override { return info_; }
  Queue::Kind queue_kind() const override { return Queue::Kind::own; }

  std::unique_ptr<Buffer> allocate(std::int64_t bytes) override {
    return std::make_unique<HostBuffer>(bytes);
  }
  void write(Address destination, const void* source, std::int64_t bytes) override {
    std::memcpy(destination.host, source, static_cast<std::size_t>(bytes));
  }
  void read(void* destination, Address source, std::int64_t bytes) override {
    std::memcpy(destination, source.host, static_cast<std::size_t>(bytes));
  }
  void synchronize() override {}

  void run(const Call& call) override { run(call, temporary_for(call).get()); }

  std::unique_ptr<Job> prepare(const Call& call) override {
    return std::make_unique<Prepared>(*this, call);
  }

  std::string explain(const Call& call) const override {
    const auto line = [&](const auto& plan) {
      const Team threads = team(plan, call.operands);
      return describe(threads, explain_schedule(plan, threads));
    };
    if (const auto* const plan = std::get_if<ReducePlan>(&call.plan)) return line(*plan);
    if (const auto* const plan = std::get_if<CustomPlan>(&call.plan)) return line(*plan);
    std::string text;
    for (const Move& move : std::get<ReversePlan>(call.plan).moves)
      text += describe(team(move, call.operands), explain_schedule(move, is_large(move)));
    return text;
  }

 private:
  class Prepared final : public Job {
   public:
    Prepared(CpuBackend& backend, const Call& call)
        : backend_(backend), call_(call), temporary_(backend.temporary_for(call)) {}
    void run(const Queue& /*queue*/) override { backend_.run(call_, temporary_.get()); }

   private:
    const CpuBackend& backend_;
    Call call_;
    std::unique_ptr<Buffer> temporary_;
  };

  std::unique_ptr<Buffer> temporary_for(const Call& call) {
    return call.from_temporary ? allocate(call.from_temporary->bytes()) : nullptr;
  }

  void run(const Call& call, const Buffer* temporary) const {
    const DefaultArithmetic arithmetic;
    const Operands& operands = call.operands;
    const auto move = [&](const Move& one, std::byte* to, std::byte* from) {
      run_move(one, to, from, team(one, operands), is_large(one));
    };
    std::byte* const output = temporary != nullptr ? temporary->host : operands.destination.host;
    if (const auto* const plan = std::get_if<ReducePlan>(&call.plan)) {
      run_reduce(*plan,
                 {output, operands.source.host, operands.second.host, operands.mask.host,
                  operands.offsets.host, operands.indices.host, operands.totals},
                 team(*plan, operands),
                 plan->outputs() * size_of(plan->recipe.output) >= tuning_.streaming_bytes);
    } else if (const auto* const custom = std::get_if<CustomPlan>(&call.plan)) {
      if (custom->outputs() != 0)
        run_custom(*custom, output, operands.source.host, operands.second.host,
                   team(*custom, operands));
    } else {
      for (const Move& one : std::get<ReversePlan>(call.plan).moves)
        move(one, output, operands.source.host);
    }
    if (call.from_temporary) move(*call.from_temporary, operands.destination.host, output);
  }

  Team team(const Move& move, const Operands& operands) const {
    return {operands.knobs, 2 * move.bytes() / tuning_.bytes_per_thread};
  }

  Team team(const ReducePlan& plan, const Operands& operands) const {
    const std::int64_t offset_bytes = plan.segments.count * std::abs(plan.segments.stride);
    return team(volume(plan.kept), plan.terms() * size_of(plan.recipe.input) + offset_bytes,
                operands);
  }

  Team team(const CustomPlan& plan, const Operands& operands) const {
    return team(plan.outputs(), plan.terms() * plan.x.size(), operands);
  }

  Team team(std::int64_t outputs, std::int64_t bytes_each, const Operands& operands) const {
    return {operands.knobs,
            outputs * std::max<std::int64_t>(bytes_each, 1) / tuning_.bytes_per_thread};
  }

  bool is_large(const Move& move) const { return move.bytes() >= tuning_.streaming_bytes; }

  static std::string describe(const Team& team, std::string_view schedule) {
    return concat("cpu: ", simd_targets().front(), "; threads=", team.size(), "; ", schedule, "\n");
  }

  Tuning tuning_;
  DeviceInfo info_;
};

}  // namespace

std::shared_ptr<Backend> make_backend(const Tuning& tuning) {
  return std::make_shared<CpuBackend>(tuning);
}

const std::shared_ptr<Backend>& default_backend() {
  // Never destroyed, so that a call from a static destructor still finds it.
  static const auto* const backend = new std::shared_ptr<Backend>(make_backend({}));
  return *backend;
}

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const std::int64_t bit : simd_target_bits()) names.emplace_back(hwy::TargetName(bit));
  return names;
}

ScopedSimdTarget::ScopedSimdTarget(const std::string& name) {
  for (const std::int64_t bit : simd_target_bits()) {
    if (name == hwy::TargetName(bit)) {
      hwy::SetSupportedTargetsForTest(bit);
      return;
    }
  }
  throw DeviceNotFound(concat("SIMD target '", name, "' does not run here"));
}

ScopedSimdTarget::~ScopedSimdTarget() { hwy::SetSupportedTargetsForTest(0); }

}  // namespace flipfold::detail::cpu

#include "targets/device_worker.hpp"

#include <fmt/format.h>

#include <chrono>

#include "adapters/flipfold_adapter.hpp"
#include "cases/words.hpp"
#include "device/device_backend.hpp"
#include "targets/ceiling/ceiling.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {
namespace {

using adapter::Message;

/// Runs `action`, and throws what the protocol makes of flipfold's errors.
auto translated(const auto& action) {
  try {
    return action();
  } catch (const Error&) {
    const Outcome outcome = outcome_of_exception();
    if (outcome.status == Outcome::Status::refused) throw adapter::Refused(outcome.message);
    if (outcome.status == Outcome::Status::unsupported) throw adapter::Unsupported(outcome.message);
    throw;
  }
}

/// The call's arrays as places. Buffer 0 is the source's.
Memory places_of(const adapter::Call<Array<std::byte>>& call) {
  const auto place = [&](const adapter::Operand<Array<std::byte>>& operand) {
    return Place{operand.buffer == call.source.buffer ? 0 : 1, operand.offset,
                 parse_element("type", operand.type), operand.shape, operand.strides};
  };
  const auto optional = [&](const auto& operand) {
    return operand ? std::optional(place(*operand)) : std::nullopt;
  };
  return {{},
          place(call.source),
          place(call.destination),
          optional(call.where),
          optional(call.weights),
          optional(call.segments),
          optional(call.indices)};
}

class DeviceAdapter final : public adapter::Adapter<Array<std::byte>> {
 public:
  explicit DeviceAdapter(const std::string& id) : device_(Device::open(id)) {}

  adapter::Description describe() override {
    const DeviceInfo& info = device_.info();
    return {"flipfold",
            FLIPFOLD_VERSION,
            {everything(info)},
            info.id,
            info.name,
            info.id != "cpu",
            {{"driver", info.driver}, {"compute_units", std::to_string(info.compute_units)}},
            info.has_f64,
            info.has_subnormals,
            info.emulated};
  }

  Buffer upload(const std::byte* bytes, std::size_t size) override {
    return translated([&] { return device_.upload(view(bytes, {size})); });
  }

  void prepare(const Call& call) override {
    Case c = parse_case(call.line);
    c.items_per_thread = call.items_per_thread;
    c.block_size = call.block_size;
    buffers_ = {call.source.buffer, call.destination.buffer};
    const auto view = [&](const Place& place) {
      return view_of(place.buffer == 0 ? *buffers_.source : *buffers_.destination, place);
    };
    translated([&] { bound_.emplace(c, places_of(call), view).compile(); });
  }

  void run(const Call& /*call*/) override {
    translated([&] { bound_->call(); });
  }
  void synchronize() override { device_.synchronize(); }
  void deliver(const Call& /*call*/) override { bound_->deliver(); }
  void download(const Buffer& buffer, std::byte* bytes, std::size_t /*size*/) override {
    read_bytes(bytes, buffer.view());
  }

  void forget() override {
    bound_.reset();
    ceiling_.reset();
    buffers_ = {};
  }

  Message answer(const Message& request) override {
    if (request.verb == "explain" && bound_) {
      return translated([&] { return Message{"done"}.add("text", bound_->explain()); });
    }
    if (request.verb == "sweep") return knobs_to_sweep();
    if (request.verb == "ceiling") return translated([&] { return make_ceiling(request); });
    if (request.verb == "time_ceiling" && ceiling_) return time_ceiling(request);
    return Adapter::answer(request);
  }

 private:
  /// `cpu` ignores both, so it has none.
  Message knobs_to_sweep() const {
    const auto* const backend = dynamic_cast<detail::device::DeviceBackend*>(&device_.backend());
    if (backend == nullptr)
      return Message{"done"}.add("items_per_thread", "").add("block_size", "");
    const bool gpu = backend->traits().is_gpu();
    return Message{"done"}
        .add("items_per_thread", gpu ? "1,2,4,8" : "1,2,4,1024")
        .add("block_size", gpu ? "128,256,512,1024" : "1,64");
  }

  /// Replies with whether each of its ways reads every byte.
  Message make_ceiling(const Message& request) {
    const Traffic traffic{request.integer("read").value(), request.integer("written").value(),
                          request.integer("in_place") == 1};
    ceiling_ = device_ == Device::cpu()
                   ? make_cpu_ceiling(traffic, buffers_, request.integer("threads"))
                   : make_device_ceiling(device_, traffic, buffers_, ceiling_kernels_);
    std::vector<int> correct(static_cast<std::size_t>(ceiling_->ways()));
    for (int way = 0; way < ceiling_->ways(); ++way)
      correct[way] = ceiling_->reads_everything(way) ? 1 : 0;
    return Message{"done"}.add("correct", fmt::format("{}", fmt::join(correct, ",")));
  }

  Message time_ceiling(const Message& request) {
    const auto way = static_cast<int>(request.integer("way").value());
    const std::int64_t repeats = request.integer("repeats").value();
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < repeats; ++i) ceiling_->run(way);
    device_.synchronize();
    const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
    return Message{"done"}.add("nanoseconds", std::to_string(taken.count()));
  }

  Device device_;
  std::optional<BoundCase> bound_;
  Borrowed buffers_;
  CeilingKernels ceiling_kernels_;
  std::unique_ptr<Ceiling> ceiling_;
};

}  // namespace

int serve_device(const std::string& id) { return adapter::serve<DeviceAdapter>(id); }

}  // namespace flipfold::conformance

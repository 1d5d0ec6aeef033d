// Makes a C++ program a target of `flipfold conform`. docs/adapters.md is the tutorial.
//
// Derive from HostAdapter, or from Adapter<YourBuffer> for a device, and return `serve(...)` from
// main. C++17, with no dependency but flipfold_message.hpp.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <type_traits>

#include "flipfold_message.hpp"

namespace flipfold::adapter {

/// Thrown by a hook if the library refused an argument. Any other exception is a failure.
struct Refused : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Thrown by a hook for a call that the library does not offer, if `supports` could not say so.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Description {
  std::string name;
  std::string version;
  /// Each as in "ops=sum,max types=f32 layouts=dense". A call must fit one.
  std::vector<std::string> supports;
  /// Targets that give the same one are timed against each other.
  std::string device = "cpu";
  std::string hardware = {};
  /// Whether a new kind of call costs a compile, so that the suite should draw few kinds.
  bool compiles = false;
  /// Any of the protocol's other fields.
  std::vector<std::pair<std::string, std::string>> more = {};
  /// Whether the device has f64 arithmetic, and whether its f32 arithmetic has subnormals.
  bool f64 = true;
  bool subnormals = true;
  /// An emulated device gets no large arrays, and is not timed.
  bool emulated = false;
};

/// A view of one of the call's buffers.
template <class Buffer>
struct Operand {
  Buffer* buffer = nullptr;
  std::int64_t offset = 0;  ///< Of the element at index 0, in bytes.
  std::string type;
  std::int64_t element_bytes = 0;
  Integers shape;
  Integers strides;  ///< In elements.

  std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) count *= extent;
    return count;
  }

  /// For a Buffer that is a smart pointer to bytes.
  template <class T>
  T* data() const {
    return reinterpret_cast<T*>(buffer->get() + offset);
  }
};

template <class Buffer>
struct Call {
  std::string line;  ///< The case, for messages.
  std::string op;
  std::string form;  ///< into, inplace, alloc or shared. There is a destination in each.
  Operand<Buffer> source;
  Operand<Buffer> destination;
  std::optional<Integers> dims;
  std::optional<Integers> range;
  bool keepdims = false;
  std::string map;
  std::optional<std::string> init;  ///< As text; `init_as` gives the number.
  std::optional<std::int64_t> items_per_thread;
  std::optional<std::int64_t> block_size;
  std::optional<std::int64_t> threads;
  /// Only an adapter that declares these `features` is given them.
  bool exact = false;
  std::optional<std::string> user_operator;
  std::optional<Integers> group;
  std::optional<double> correction = {};
  bool skip_nan = false;
  std::optional<Operand<Buffer>> where = {};  ///< These two have their own shapes, and broadcast.
  std::optional<Operand<Buffer>> weights = {};
  std::optional<Operand<Buffer>> segments = {};
  std::optional<Operand<Buffer>> indices = {};  ///< An output.
  bool batch_invariant = false;

  /// The `init` of a valid call in the accumulator's type, which is a number or a std::complex.
  template <class T>
  std::optional<T> init_as() const {
    if (!init) return std::nullopt;
    char* rest = nullptr;
    const long double real = std::strtold(init->c_str(), &rest);  // It holds any 64-bit integer.
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<T>(real);
    } else {
      using Part = typename T::value_type;
      return T(static_cast<Part>(real), static_cast<Part>(std::strtold(rest, nullptr)));
    }
  }

  /// Whether `dims` names dim `d`.
  bool along(std::size_t d) const {
    const auto rank = static_cast<std::int64_t>(source.shape.size());
    for (const std::int64_t dim : dims.value_or(Integers{})) {
      if ((dim < 0 ? dim + rank : dim) == static_cast<std::int64_t>(d)) return true;
    }
    return !dims;
  }
};

template <class BufferType>
class Adapter {
 public:
  using Buffer = BufferType;
  using Call = adapter::Call<Buffer>;

  virtual ~Adapter() = default;

  /// Throw, from here or from the constructor, if the library or the device is not there.
  virtual Description describe() = 0;
  /// Copies a whole buffer, guard bands and all, to memory that is aligned to 64 bytes.
  virtual Buffer upload(const std::byte* bytes, std::size_t size) = 0;
  /// Whatever is not to be timed, such as compiling. It has a time limit of its own.
  virtual void prepare(const Call& /*call*/) {}
  virtual void run(const Call& call) = 0;
  virtual void synchronize() {}
  /// Moves the last run's result to the destination, if the library left it somewhere else.
  virtual void deliver(const Call& /*call*/) {}
  virtual void download(const Buffer& buffer, std::byte* bytes, std::size_t size) = 0;
  /// Called before a call's buffers are destroyed.
  virtual void forget() {}
  /// For a verb that the protocol leaves optional.
  virtual Message answer(const Message& request) { throw Unsupported("no verb " + request.verb); }
};

struct Free {
  void operator()(std::byte* bytes) const { std::free(bytes); }
};

class HostAdapter : public Adapter<std::unique_ptr<std::byte, Free>> {
 public:
  Buffer upload(const std::byte* bytes, std::size_t size) override {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    void* memory = nullptr;
    if (posix_memalign(&memory, size < huge_page ? 64 : huge_page, size) != 0)
      throw std::bad_alloc();
    if (size >= huge_page) madvise(memory, size, MADV_HUGEPAGE);
    return Buffer(static_cast<std::byte*>(size == 0 ? memory : std::memcpy(memory, bytes, size)));
  }

  void download(const Buffer& buffer, std::byte* bytes, std::size_t size) override {
    if (size != 0) std::memcpy(bytes, buffer.get(), size);
  }
};

namespace detail {

inline void send(const Message& message) {
  const std::string text = message.encode();
  std::fflush(nullptr);  // What was printed belongs to this call.
  for (std::size_t sent = 0; sent < text.size();) {
    const ssize_t count = write(socket_descriptor, text.data() + sent, text.size() - sent);
    if (count < 0) std::_Exit(1);
    sent += static_cast<std::size_t>(count);
  }
}

/// Nothing once flipfold has gone.
inline std::optional<Message> receive(std::string& received) {
  for (std::array<char, 4096> piece{};;) {
    if (auto message = Message::take(received)) return message;
    const ssize_t count = read(socket_descriptor, piece.data(), piece.size());
    if (count <= 0) return std::nullopt;
    received.append(piece.data(), static_cast<std::size_t>(count));
  }
}

/// The shared memory. It stays mapped between requests, since mapping costs more than most calls.
class Mapping {
 public:
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (length_ != 0) munmap(base_, length_);
  }

  void cover(const Message& request) {
    starts_ = request.integers("starts").value();
    sizes_ = request.integers("sizes").value();
    result_start_ = request.integer("result_start");
    const auto length = static_cast<std::size_t>(
        1 + (result_start_
                 ? *result_start_ + sizes_.at(request.integer("destination.buffer").value())
                 : starts_.back() + sizes_.back()));
    if (length <= length_) return;
    void* const grown = length_ == 0 ? mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED,
                                            memory_descriptor, 0)
                                     : mremap(base_, length_, length, MREMAP_MAYMOVE);
    if (grown == MAP_FAILED) throw std::runtime_error("cannot map the shared memory");
    base_ = grown;
    length_ = length;
  }

  std::size_t buffers() const { return sizes_.size(); }
  std::byte* start(std::size_t i) const { return static_cast<std::byte*>(base_) + starts_[i]; }
  std::byte* result() const { return static_cast<std::byte*>(base_) + result_start_.value(); }
  std::size_t size(std::size_t i) const { return static_cast<std::size_t>(sizes_[i]); }

 private:
  Integers starts_;
  Integers sizes_;
  std::optional<std::int64_t> result_start_;
  std::size_t length_ = 0;
  void* base_ = nullptr;
};

template <class Buffer>
class Session {
 public:
  explicit Session(Adapter<Buffer>& adapter) : adapter_(adapter) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { unload(); }

  Message reply(const Message& request) {
    return guarded([&] {
      if (request.verb == "time") return time(request);
      if (request.verb != "run" && request.verb != "load" && request.verb != "upload")
        return adapter_.answer(request);
      mapping_.cover(request);
      if (!request.find("uploaded")) upload();
      read_call(request);
      if (request.verb == "upload") return Message{"done"};
      Message outcome = guarded([&] {
        const auto start = Clock::now();
        adapter_.prepare(call_);
        send({"running"});
        adapter_.run(call_);
        adapter_.synchronize();
        Message done = done_since(start);
        adapter_.deliver(call_);
        return done;
      });
      if (request.verb == "load") {
        const auto i = static_cast<std::size_t>(call_.destination.buffer - buffers_.data());
        if (outcome.verb == "done")
          adapter_.download(buffers_[i], mapping_.result(), mapping_.size(i));
        return outcome;
      }
      // After a refusal too, which must have written nothing.
      for (std::size_t i = 0; i < buffers_.size() && outcome.verb != "failed"; ++i) {
        adapter_.download(buffers_[i], mapping_.start(i), mapping_.size(i));
      }
      unload();
      return outcome;
    });
  }

 private:
  using Clock = std::chrono::steady_clock;

  static Message done_since(Clock::time_point start) {
    const std::chrono::nanoseconds taken = Clock::now() - start;
    return Message{"done"}.add("nanoseconds", std::to_string(taken.count()));
  }

  template <class Action>
  static Message guarded(const Action& action) {
    try {
      return action();
    } catch (const Refused& error) {
      return Message{"refused"}.add("message", error.what());
    } catch (const Unsupported& error) {
      return Message{"unsupported"}.add("message", error.what());
    } catch (const std::exception& error) {
      return Message{"failed"}.add("message", error.what());
    }
  }

  void unload() {
    adapter_.forget();
    buffers_.clear();
  }

  Operand<Buffer> operand(const Message& request, const std::string& side) {
    return {&buffers_.at(static_cast<std::size_t>(request.integer(side + ".buffer").value())),
            request.integer(side + ".offset").value(),
            request.at(side + ".type"),
            request.integer(side + ".element_bytes").value(),
            request.integers(side + ".shape").value(),
            request.integers(side + ".strides").value()};
  }

  void upload() {
    unload();
    for (std::size_t i = 0; i < mapping_.buffers(); ++i) {
      buffers_.push_back(adapter_.upload(mapping_.start(i), mapping_.size(i)));
    }
  }

  void read_call(const Message& request) {
    call_ = {request.at("case"),
             request.at("op"),
             request.at("form"),
             operand(request, "source"),
             operand(request, "destination"),
             request.integers("dims"),
             request.integers("range"),
             request.find("keepdims").has_value(),
             request.find("map").value_or("identity"),
             request.find("init"),
             request.integer("items_per_thread"),
             request.integer("block_size"),
             request.integer("threads"),
             request.find("exact").has_value(),
             request.find("operator"),
             request.integers("group")};
    if (const auto text = request.find("correction"))
      call_.correction = std::strtod(text->c_str(), nullptr);
    call_.skip_nan = request.find("skip_nan").has_value();
    call_.batch_invariant = request.find("batch_invariant").has_value();
    if (request.find("where.type")) call_.where = operand(request, "where");
    if (request.find("weights.type")) call_.weights = operand(request, "weights");
    if (request.find("segments.type")) call_.segments = operand(request, "segments");
    if (request.find("indices.type")) call_.indices = operand(request, "indices");
  }

  Message time(const Message& request) {
    if (buffers_.empty()) throw std::runtime_error("no call is loaded");
    Call<Buffer> call = call_;
    if (const auto items = request.integer("items_per_thread")) call.items_per_thread = items;
    if (const auto block = request.integer("block_size")) call.block_size = block;
    const std::int64_t repeats = request.integer("repeats").value();
    adapter_.prepare(call);
    send({"running"});
    const auto start = Clock::now();
    for (std::int64_t i = 0; i < repeats; ++i) adapter_.run(call);
    adapter_.synchronize();
    return done_since(start);
  }

  Adapter<Buffer>& adapter_;
  Mapping mapping_;
  std::vector<Buffer> buffers_;
  Call<Buffer> call_;
};

inline Message hello(const Description& description) {
  Message message{"hello", description.more};
  message.add("protocol", std::to_string(protocol_version));
  message.add("name", description.name).add("version", description.version);
  message.add("device", description.device).add("hardware", description.hardware);
  message.add("compiles", description.compiles ? "1" : "0");
  if (!description.f64) message.add("f64", "0");
  if (!description.subnormals) message.add("subnormals", "0");
  if (description.emulated) message.add("emulated", "1");
  for (const std::string& line : description.supports) message.add("supports", line);
  return message;
}

}  // namespace detail

/// Makes a `YourAdapter` from `arguments`, and answers flipfold until it is done. Returns main's
/// exit status.
template <class YourAdapter, class... Arguments>
int serve(const Arguments&... arguments) noexcept {
  if (std::getenv("FLIPFOLD_PROTOCOL") == nullptr) {  // NOLINT(concurrency-mt-unsafe)
    std::fputs("This is an adapter. Run: flipfold conform --target exec:THIS-COMMAND\n", stderr);
    return 2;
  }
  try {
    YourAdapter adapter(arguments...);
    detail::send(detail::hello(adapter.describe()));
    detail::Session<typename YourAdapter::Buffer> session(adapter);
    std::string received;
    while (const auto request = detail::receive(received)) detail::send(session.reply(*request));
    return 0;
  } catch (const std::exception& error) {
    detail::send(Message{"unavailable"}.add("message", error.what()));
    return 2;
  }
}

}  // namespace flipfold::adapter

// Boost.Compute, whose algorithms take one flat range.
//
// usage: boost_compute [opencl | opencl:N]
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/max_element.hpp>
#include <boost/compute/algorithm/min_element.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/reverse.hpp>
#include <boost/compute/algorithm/reverse_copy.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/system.hpp>
#include <boost/version.hpp>

#include "flipfold_adapter.hpp"

namespace {

namespace bc = boost::compute;
namespace ff = flipfold::adapter;

/// As flipfold numbers them, and with its choice of a GPU if there is one.
std::size_t choose_device(const std::vector<bc::device>& devices, const std::string& id) {
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const bool is_gpu = (devices[i].type() & bc::device::gpu) != 0;
    if (id == "opencl" ? is_gpu : id == "opencl:" + std::to_string(i)) return i;
  }
  if (id != "opencl" || devices.empty()) throw std::runtime_error("there is no device " + id);
  return 0;
}

class BoostCompute final : public ff::Adapter<bc::buffer> {
 public:
  explicit BoostCompute(const std::string& id)
      : number_(choose_device(bc::system::devices(), id)),
        device_(bc::system::devices()[number_]),
        context_(device_),
        queue_(context_, device_) {}

  ff::Description describe() override {
    const std::string flat =
        " checks=none dims=omitted,every layouts=offset out_layouts=offset options=keepdims";
    return {.name = "boost-compute",
            .version = std::to_string(BOOST_VERSION / 100000) + "." +
                       std::to_string(BOOST_VERSION / 100 % 1000),
            .supports = {"ops=reverse types=u8,i32,i64,f32 forms=into,inplace" + flat + ",empty",
                         "ops=sum types=i32,f32 results=input forms=into" + flat,
                         "ops=sum types=f32 results=input forms=into maps=square" + flat + ",map",
                         "ops=min,max,argmin,argmax types=i32,f32 forms=into "
                         "differences=unordered-zeros,unordered-nan" +
                             flat},
            .device = "opencl:" + std::to_string(number_),
            .hardware = device_.name(),
            .compiles = true};
  }

  Buffer upload(const std::byte* bytes, std::size_t size) override {
    Buffer buffer(context_, size + 1);
    if (size != 0) queue_.enqueue_write_buffer(buffer, 0, size, bytes);
    return buffer;
  }

  void run(const Call& call) override {
    const std::string& type = call.source.type;
    if (call.op != "reverse") return type == "f32" ? reduce<float>(call) : reduce<bc::int_>(call);
    if (type == "u8") return reverse<bc::uchar_>(call);
    if (type == "i64") return reverse<bc::long_>(call);
    return type == "f32" ? reverse<float>(call) : reverse<bc::int_>(call);
  }

  void synchronize() override { queue_.finish(); }

  void deliver(const Call& call) override {
    if (!call.op.starts_with("arg")) return;
    queue_.enqueue_write_buffer(*call.destination.buffer, call.destination.offset, sizeof position_,
                                &position_);
  }

  void download(const Buffer& buffer, std::byte* bytes, std::size_t size) override {
    if (size != 0) queue_.enqueue_read_buffer(buffer, 0, size, bytes);
  }

 private:
  template <class T>
  static bc::buffer_iterator<T> begin(const ff::Operand<Buffer>& operand) {
    return bc::make_buffer_iterator<T>(*operand.buffer, operand.offset / sizeof(T));
  }

  template <class T>
  void reverse(const Call& call) {
    const auto first = begin<T>(call.source);
    const auto last = first + call.source.size();
    if (call.form == "inplace") return bc::reverse(first, last, queue_);
    bc::reverse_copy(first, last, begin<T>(call.destination), queue_);
  }

  template <class T>
  void reduce(const Call& call) {
    const auto first = begin<T>(call.source);
    const auto last = first + call.source.size();
    if (call.map == "square") {
      return bc::transform_reduce(first, last, begin<T>(call.destination),
                                  bc::lambda::_1 * bc::lambda::_1, bc::plus<T>(), queue_);
    }
    if (call.op == "sum") return bc::reduce(first, last, begin<T>(call.destination), queue_);
    if (call.op == "min")
      return bc::reduce(first, last, begin<T>(call.destination), bc::min<T>(), queue_);
    if (call.op == "max")
      return bc::reduce(first, last, begin<T>(call.destination), bc::max<T>(), queue_);
    position_ = (call.op == "argmin" ? bc::min_element(first, last, queue_)
                                     : bc::max_element(first, last, queue_)) -
                first;
  }

  std::size_t number_;
  bc::device device_;
  bc::context context_;  ///< Intel's runtime refuses one that only its queue still holds.
  bc::command_queue queue_;
  std::int64_t position_ = 0;
};

}  // namespace

int main(int argc, char** argv) { return ff::serve<BoostCompute>(argc > 1 ? argv[1] : "opencl"); }

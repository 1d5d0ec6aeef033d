#include "numpy_arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

#include <span>
#include <string_view>

namespace flipfold::python {
namespace {

/// In the order of DType. NumPy has no bfloat16 of its own.
constexpr std::array type_numbers{NPY_BOOL,    NPY_INT8,      NPY_INT16,     NPY_INT32,
                                  NPY_INT64,   NPY_UINT8,     NPY_UINT16,    NPY_UINT32,
                                  NPY_UINT64,  NPY_FLOAT16,   NPY_NOTYPE,    NPY_FLOAT32,
                                  NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

std::string type_text(nb::handle array) {
  return nb::str(nb::handle(reinterpret_cast<PyObject*>(PyArray_DESCR(as_array(array))))).c_str();
}

DType number_type(PyArrayObject* array) {
  const int number = PyArray_TYPE(array);
  if (PyTypeNum_ISINTEGER(number))  // C has two names for some sizes.
    return integer_type(static_cast<int>(PyArray_ITEMSIZE(array)), PyTypeNum_ISSIGNED(number));
  if (PyTypeNum_ISUSERDEF(number)) {
    const std::string_view name = PyArray_DESCR(array)->typeobj->tp_name;
    return name == "ml_dtypes.bfloat16" ? DType::bf16 : DType::opaque;
  }
  return static_cast<DType>(std::ranges::find(type_numbers, number) - type_numbers.begin());
}

Element element_of(const std::string_view name, nb::handle handle, Use use) {
  PyArrayObject* const array = as_array(handle);
  const DType type = number_type(array);
  const auto refuse = [&](const char* reason) {
    throw_type_error(std::string(name) + " has dtype " + type_text(handle) + ", " + reason);
  };
  if (PyDataType_REFCHK(PyArray_DESCR(array))) refuse("whose elements are references to objects");
  if (use == Use::bytes) return Element::opaque(PyArray_ITEMSIZE(array));
  if (type == DType::opaque) refuse("which can be flipped but not reduced");
  if (PyArray_ISBYTESWAPPED(array))
    refuse("which is byte-swapped; convert it with .astype(array.dtype.newbyteorder())");
  return type;
}

PyArray_Descr* new_descriptor(DType type, nb::handle x, Use use) {
  if (use == Use::numbers && type != DType::bf16)
    return PyArray_DescrFromType(type_numbers[static_cast<std::size_t>(type)]);
  Py_INCREF(PyArray_DESCR(as_array(x)));
  return PyArray_DESCR(as_array(x));
}

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool is_numpy_array(nb::handle array) { return PyArray_Check(array.ptr()); }

bool is_real_numpy_array(nb::handle array) {
  return PyArray_CheckExact(array.ptr()) && !PyArray_ISCOMPLEX(as_array(array));
}

AnyView numpy_view(const char* name, nb::handle handle, Use use, Access access) {
  PyArrayObject* const array = as_array(handle);
  if (access == Access::write && PyArray_FailUnlessWriteable(array, name) < 0)
    throw nb::python_error();
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(array));
  return {PyArray_DATA(array), Layout::from_byte_strides(element_of(name, handle, use),
                                                         std::span(PyArray_DIMS(array), rank),
                                                         std::span(PyArray_STRIDES(array), rank))};
}

void require_same_numpy_type(nb::handle out, nb::handle x) {
  if (!is_numpy_array(out) && !is_numpy_array(x)) return;
  if (!is_numpy_array(out) || !is_numpy_array(x))
    throw_type_error("out and x must both be NumPy's arrays, or neither");
  if (PyArray_EquivArrTypes(as_array(out), as_array(x)) == 0)
    throw_type_error("out has dtype " + type_text(out) + ", but x has " + type_text(x));
}

nb::object numpy_array(const AnyView& result, nb::handle owner, nb::handle x, Use use) {
  // These two each take over a reference, even if they fail.
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, new_descriptor(result.dtype(), x, use), result.rank(), result.shape().begin(),
      nullptr, result.data(), NPY_ARRAY_WRITEABLE, nullptr));
  if (PyArray_SetBaseObject(as_array(array), owner.inc_ref().ptr()) < 0) throw nb::python_error();
  return array;
}

nb::object numpy_scalar(void* result, DType type, nb::handle x) {
  PyArray_Descr* const descriptor = new_descriptor(type, x, Use::numbers);
  const nb::object kept = nb::steal(reinterpret_cast<PyObject*>(descriptor));
  return checked(PyArray_Scalar(result, descriptor, nullptr));
}

}  // namespace flipfold::python

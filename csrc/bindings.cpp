// The only file that knows Python. Each family's exports.hpp lists its kernels.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "dense/exports.hpp"
#include "factors/exports.hpp"
#include "graph/exports.hpp"
#include "history/exports.hpp"
#include "kernel_space/exports.hpp"
#include "links/exports.hpp"
#include "recommend/exports.hpp"

namespace py = pybind11;

namespace {

// Never converts: a kernel's writes would land in the copy.
template <class T>
bool is_usable(py::handle source, int ndim) {
  if (!py::array_t<std::remove_const_t<T>, py::array::c_style>::check_(source)) return false;
  const auto array = py::reinterpret_borrow<py::array>(source);
  return array.ndim() == ndim && (std::is_const_v<T> || array.writeable());
}

bool cpu_supports([[maybe_unused]] const std::string& isa) {
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  if (isa == "avx2") return avx2;
  if (isa == "avx512")
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#endif
  return isa == "baseline";
}

}  // namespace

namespace pybind11::detail {

template <class T>
struct type_caster<fastrust::Span<T>> {
  PYBIND11_TYPE_CASTER(fastrust::Span<T>, const_name("Span[") +
                                              npy_format_descriptor<std::remove_const_t<T>>::name +
                                              const_name("]"));

  bool load(handle source, bool) {
    if (!is_usable<T>(source, 1)) return false;
    const auto view = reinterpret_borrow<array>(source);
    value = {static_cast<T*>(const_cast<void*>(view.data())), view.shape(0)};
    return true;
  }
};

template <class T>
struct type_caster<fastrust::Matrix<T>> {
  PYBIND11_TYPE_CASTER(fastrust::Matrix<T>,
                       const_name("Matrix[") + npy_format_descriptor<std::remove_const_t<T>>::name +
                           const_name("]"));

  bool load(handle source, bool) {
    if (!is_usable<T>(source, 2)) return false;
    const auto view = reinterpret_borrow<array>(source);
    value = {static_cast<T*>(const_cast<void*>(view.data())), view.shape(0), view.shape(1)};
    return true;
  }
};

// A struct that lists its members' types as `Fields` comes from a named tuple in that order.
template <class Group>
struct type_caster<Group, std::void_t<typename Group::Fields>> {
  PYBIND11_TYPE_CASTER(Group, const_name("Group"));

  bool load(handle source, bool convert) {
    make_caster<typename Group::Fields> fields;
    if (!fields.load(source, convert)) return false;
    const auto build = [](auto... members) { return Group{members...}; };
    value = std::apply(build, cast_op<typename Group::Fields>(std::move(fields)));
    return true;
  }
};

}  // namespace pybind11::detail

PYBIND11_MODULE(FASTRUST_MODULE, module) {
  module.def("cpu_supports", &cpu_supports);

  // A name bound twice is an overload, chosen by the arrays' types.
  const auto bind = [&](const char* name, auto kernel) {
    module.def(name, kernel, py::call_guard<py::gil_scoped_release>());
  };
  fastrust::dense::export_kernels(bind);
  fastrust::factors::export_kernels(bind);
  fastrust::graph::export_kernels(bind);
  fastrust::history::export_kernels(bind);
  fastrust::kernel_space::export_kernels(bind);
  fastrust::links::export_kernels(bind);
  fastrust::recommend::export_kernels(bind);
}

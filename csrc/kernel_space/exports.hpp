#pragma once

#include "kernel_space/augment.hpp"
#include "kernel_space/neighbors.hpp"
#include "kernel_space/passive_aggressive.hpp"
#include "kernel_space/products.hpp"
#include "kernel_space/smo.hpp"

namespace fastrust::kernel_space {

template <class T, class Bind>
void export_typed(Bind bind) {
  bind("gaussian_in_place", &gaussian_in_place<T>);
  bind("add_rows", &add_rows<T>);
  bind("augment_rows", &augment_rows<T>);
  bind("nearest_in_block", &nearest_in_block<T>);
  bind("smo_steps", &smo_steps<T>);
  bind("pa_steps", &pa_steps<T>);
}

template <class Bind>
void export_kernels(Bind bind) {
  export_typed<float>(bind);
  export_typed<double>(bind);
  bind("sparse_products", &sparse_products);
  bind("nearest_in_gram", &nearest_in_gram);
  bind("linear_pa_steps", &linear_pa_steps);
}

}  // namespace fastrust::kernel_space

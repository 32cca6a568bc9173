/* For generated API headers. */
#ifndef SHIM_VALUE_TYPE_H
#define SHIM_VALUE_TYPE_H

/* The type that a parameter of this type holds: arrays and functions decay, and const goes. */
#ifdef __cplusplus
#include <type_traits>
#define SHIM_VALUE_TYPE(...) std::decay<__VA_ARGS__>::type
#else
#define SHIM_VALUE_TYPE(...) __typeof__(((void)0, *(__typeof__(__VA_ARGS__)*)0))
#endif

#endif

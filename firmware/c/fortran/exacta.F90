! Exacta for Fortran 2018. docs/reference/c.md is the manual.
!
! A .mod file belongs to one compiler, so this file is installed as source. Only the last module,
! `exacta`, is for users. Fortran has no templates, so the others include one text for each type.

! The types and numbers of exacta.h.
module exacta_types
    use, intrinsic :: iso_c_binding, only: c_int64_t
    implicit none
    private :: c_int64_t

    integer, parameter :: EXACTA_OK = 0, EXACTA_BAD_ARGUMENT = 1, EXACTA_UNINITIALIZED = 2, &
        EXACTA_CAPACITY = 3, EXACTA_DAMAGED = 6, EXACTA_MISMATCH = 7, EXACTA_NEWER_VERSION = 8, &
        EXACTA_NO_MEMORY = 10, EXACTA_EXCHANGE_FAILED = 11
    integer, parameter :: EXACTA_NEAREST = 0, EXACTA_DOWN = 1, EXACTA_UP = 2, EXACTA_TOWARD_ZERO = 3

    ! The library refuses zeroed words, so a forgotten exacta_init is always caught.
    type, bind(c) :: exacta_sum_f32
        integer(c_int64_t), private :: opaque(15) = 0
    end type
    type, bind(c) :: exacta_dot_f32
        integer(c_int64_t), private :: opaque(24) = 0
    end type
    type, bind(c) :: exacta_sum_f64
        integer(c_int64_t), private :: opaque(72) = 0
    end type
    type, bind(c) :: exacta_dot_f64
        integer(c_int64_t), private :: opaque(138) = 0
    end type
end module

module exacta_errors
#include "errors.inc"
end module

module exacta_accumulator_sum_f32
    use, intrinsic :: iso_c_binding
    use exacta_types, only: accumulator => exacta_sum_f32
    use exacta_errors, only: report
    implicit none
    integer, parameter :: wp = c_float
#define C_TYPE 'exacta_sum_f32'
#define C_FORMAT 'f32'
#include "accumulator.inc"
#undef C_TYPE
#undef C_FORMAT
end module

module exacta_accumulator_dot_f32
    use, intrinsic :: iso_c_binding
    use exacta_types, only: accumulator => exacta_dot_f32
    use exacta_errors, only: report
    implicit none
    integer, parameter :: wp = c_float
#define C_TYPE 'exacta_dot_f32'
#define C_FORMAT 'f32'
#include "accumulator.inc"
#undef C_TYPE
#undef C_FORMAT
end module

module exacta_accumulator_sum_f64
    use, intrinsic :: iso_c_binding
    use exacta_types, only: accumulator => exacta_sum_f64
    use exacta_errors, only: report
    implicit none
    integer, parameter :: wp = c_double
#define C_TYPE 'exacta_sum_f64'
#define C_FORMAT 'f64'
#include "accumulator.inc"
#undef C_TYPE
#undef C_FORMAT
end module

module exacta_accumulator_dot_f64
    use, intrinsic :: iso_c_binding
    use exacta_types, only: accumulator => exacta_dot_f64
    use exacta_errors, only: report
    implicit none
    integer, parameter :: wp = c_double
#define C_TYPE 'exacta_dot_f64'
#define C_FORMAT 'f64'
#include "accumulator.inc"
#undef C_TYPE
#undef C_FORMAT
end module

module exacta_arrays_f32
    use, intrinsic :: iso_c_binding
    use exacta_types, only: sum_accumulator => exacta_sum_f32, dot_accumulator => exacta_dot_f32
    use exacta_accumulator_sum_f32, only: exacta_init, exacta_round
    use exacta_accumulator_dot_f32, only: exacta_init, exacta_round
    use exacta_errors
    implicit none
    integer, parameter :: wp = c_float
#define C_FORMAT 'f32'
#include "arrays.inc"
#undef C_FORMAT
end module

module exacta_arrays_f64
    use, intrinsic :: iso_c_binding
    use exacta_types, only: sum_accumulator => exacta_sum_f64, dot_accumulator => exacta_dot_f64
    use exacta_accumulator_sum_f64, only: exacta_init, exacta_round
    use exacta_accumulator_dot_f64, only: exacta_init, exacta_round
    use exacta_errors
    implicit none
    integer, parameter :: wp = c_double
#define C_FORMAT 'f64'
#include "arrays.inc"
#undef C_FORMAT
end module

module exacta_matrices_f32
    use, intrinsic :: iso_c_binding
    use exacta_errors
    implicit none
    integer, parameter :: wp = c_float
#define C_PREFIX 'exacta_s'
#include "matrices.inc"
#undef C_PREFIX
end module

module exacta_matrices_f64
    use, intrinsic :: iso_c_binding
    use exacta_errors
    implicit none
    integer, parameter :: wp = c_double
#define C_PREFIX 'exacta_d'
#include "matrices.inc"
#undef C_PREFIX
end module

module exacta
    use exacta_types
    use exacta_accumulator_sum_f32, only: exacta_init, exacta_merge, exacta_round
    use exacta_accumulator_dot_f32, only: exacta_init, exacta_merge, exacta_round
    use exacta_accumulator_sum_f64, only: exacta_init, exacta_merge, exacta_round
    use exacta_accumulator_dot_f64, only: exacta_init, exacta_merge, exacta_round
    use exacta_arrays_f32
    use exacta_arrays_f64
    use exacta_matrices_f32
    use exacta_matrices_f64
    implicit none
end module

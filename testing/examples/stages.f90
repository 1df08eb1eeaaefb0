! A Fortran solver on StarPU's own module, with a window, phases, iterations, regions and the report.
module stages_kernels
    use, intrinsic :: iso_c_binding
    use fstarpu_mod
    implicit none
contains
    recursive subroutine advance(buffers, argument) bind(c)
        type(c_ptr), value, intent(in) :: buffers, argument
        real(c_double), pointer :: x(:)
        call c_f_pointer(fstarpu_vector_get_ptr(buffers, 0), x, [fstarpu_vector_get_nx(buffers, 0)])
        x = 2*x + 1
    end subroutine
end module

program stages
    use, intrinsic :: iso_fortran_env, only: output_unit
    use stages_kernels
    use starprof
    implicit none
    real(c_double), target, save :: x(100000) = 0
    type(c_ptr) :: codelet, vector
    character(len=32) :: name = "solve"
    integer :: step, submit, status

    if (fstarpu_init(c_null_ptr) /= 0) error stop "StarPU does not start"
    codelet = fstarpu_codelet_allocate()
    call fstarpu_codelet_set_name(codelet, c_char_"advance"//c_null_char)
    call fstarpu_codelet_add_cpu_func(codelet, c_funloc(advance))
    call fstarpu_codelet_add_buffer(codelet, FSTARPU_RW)
    call fstarpu_vector_data_register(vector, 0, c_loc(x), size(x), c_sizeof(x(1)))

    call starprof_start()
    call starprof_group("submit", "runtime")
    submit = starprof_handle("submit")
    call starprof_begin(name)
    call starprof_phase("submitting")
    do step = 1, 10
        call starprof_iteration_push(step)
        call starprof_begin(submit)
        call fstarpu_task_insert([codelet, FSTARPU_RW, vector, c_null_ptr])
        call starprof_end(submit)
        call starprof_iteration_pop()
    end do
    call starprof_phase("waiting")
    call fstarpu_task_wait_for_all()
    call starprof_phase()
    call starprof_end_work("solve", 10d0*size(x), "cells")
    call starprof_stop()

    call fstarpu_data_unregister(vector)
    write (output_unit, "(a, i0)") "x = ", nint(x(1))
    call starprof_report(output_unit, status)
    if (status /= 0) error stop "the report is not written"
    call fstarpu_codelet_free(codelet)
    call fstarpu_shutdown()
end program

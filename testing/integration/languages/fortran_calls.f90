! What the example leaves out: each other call of the Fortran module, and its errors.
program fortran_calls
    use, intrinsic :: iso_fortran_env, only: int64
    use starprof
    implicit none
    integer :: handle, status, unit
    double precision :: before

    before = starprof_time()
    print "(a, l1)", "enabled ", starprof_enabled()

    call starprof_begin("flushed")
    call starprof_end("flushed")
    open (newunit=unit, file="flushed.txt")
    call starprof_flush(unit)
    close (unit)
    call starprof_begin("forgotten")
    call starprof_end("forgotten")
    call starprof_reset()

    handle = starprof_handle(" two words   ")
    call starprof_begin(" two words")
    call starprof_end_work(handle, 1.5d0, "rows  ")
    call starprof_resume(handle)
    call starprof_end(" two words ")
    call starprof_resume(" two words")
    call starprof_end_work(" two words", 2d0, "rows")

    call starprof_iteration_push(2_int64**40, status)
    print "(a, i0)", "push ", status
    call starprof_iteration_pop(status)
    print "(a, i0)", "pop ", status
    call starprof_end("never begun", status)
    print "(a, i0)", "end ", status
    open (newunit=unit, file="flushed.txt", action="read")
    call starprof_report(unit, status)
    print "(a, i0)", "read-only ", status
    call starprof_report()
    print "(a, l1)", "clock ", starprof_time() > before
end program

! starprof for Fortran. starprof.h says what each call means.
!
! Names are ordinary strings, whose trailing blanks do not count. Every subroutine takes an optional `status`,
! which gets 0 or a negative errno. All are recursive, so that their variables are each thread's own.
module starprof
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int32, int64
    implicit none
    private

    public :: starprof_time, starprof_enabled, starprof_start, starprof_stop, starprof_reset
    public :: starprof_iteration_push, starprof_iteration_pop
    public :: starprof_handle, starprof_begin, starprof_end, starprof_end_work, starprof_resume
    public :: starprof_group, starprof_phase, starprof_report, starprof_flush

    interface starprof_iteration_push
        module procedure push_32, push_64
    end interface

    ! These take a name, or a handle from starprof_handle.
    interface starprof_begin
        module procedure begin_name, begin_handle
    end interface
    interface starprof_end
        module procedure end_name, end_handle
    end interface
    interface starprof_end_work
        module procedure end_work_name, end_work_handle
    end interface
    interface starprof_resume
        module procedure resume_name, resume_handle
    end interface

    abstract interface
        integer(c_int) function of_nothing() bind(c)
            import
        end function
        integer(c_int) function of_name(name) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
        end function
        integer(c_int) function of_handle(handle) bind(c)
            import
            integer(c_int), value :: handle
        end function
        integer(c_int) function of_pointer(address) bind(c)
            import
            type(c_ptr), value :: address
        end function
    end interface

    procedure(of_nothing), bind(c, name="starprof_enabled") :: c_enabled
    procedure(of_nothing), bind(c, name="starprof_start") :: c_start
    procedure(of_nothing), bind(c, name="starprof_stop") :: c_stop
    procedure(of_nothing), bind(c, name="starprof_reset") :: c_reset
    procedure(of_nothing), bind(c, name="starprof_iteration_pop") :: c_iteration_pop
    procedure(of_name), bind(c, name="starprof_handle") :: c_handle
    procedure(of_name), bind(c, name="starprof_begin") :: c_begin
    procedure(of_name), bind(c, name="starprof_end") :: c_end
    procedure(of_name), bind(c, name="starprof_resume") :: c_resume
    procedure(of_handle), bind(c, name="starprof_begin_handle") :: c_begin_handle
    procedure(of_handle), bind(c, name="starprof_end_handle") :: c_end_handle
    procedure(of_handle), bind(c, name="starprof_resume_handle") :: c_resume_handle
    procedure(of_pointer), bind(c, name="starprof_phase") :: c_phase
    procedure(of_pointer), bind(c, name="starprof_report") :: c_report
    procedure(of_pointer), bind(c, name="starprof_flush") :: c_flush
    procedure(of_pointer), bind(c, name="fclose") :: c_fclose

    interface
        real(c_double) function starprof_time() bind(c, name="starprof_time")
            import
        end function
        integer(c_int) function c_iteration_push(iteration) bind(c, name="starprof_iteration_push")
            import
            integer(c_long), value :: iteration
        end function
        integer(c_int) function c_end_work(name, amount, unit) bind(c, name="starprof_end_work")
            import
            character(kind=c_char), intent(in) :: name(*), unit(*)
            real(c_double), value :: amount
        end function
        integer(c_int) function c_end_work_handle(handle, amount, unit) bind(c, name="starprof_end_work_handle")
            import
            integer(c_int), value :: handle
            real(c_double), value :: amount
            character(kind=c_char), intent(in) :: unit(*)
        end function
        integer(c_int) function c_group(region, group) bind(c, name="starprof_group")
            import
            character(kind=c_char), intent(in) :: region(*), group(*)
        end function
        type(c_ptr) function c_open_memstream(text, length) bind(c, name="open_memstream")
            import
            type(c_ptr), value :: text, length
        end function
        subroutine c_free(address) bind(c, name="free")
            import
            type(c_ptr), value :: address
        end subroutine
    end interface

    ! Linux's errno values.
    integer(c_int), parameter :: eio = 5, enomem = 12

contains

    recursive subroutine give(outcome, status)
        integer(c_int), intent(in) :: outcome
        integer, intent(out), optional :: status
        if (present(status)) status = outcome
    end subroutine

    ! Copies into a variable of the caller, since joining strings would allocate.
    recursive subroutine terminate(text, name)
        character(*, c_char), intent(out) :: text
        character(*), intent(in) :: name
        text = name
        text(len(text):) = c_null_char
    end subroutine

    recursive integer(c_int) function with_name(callee, name)
        procedure(of_name) :: callee
        character(*), intent(in) :: name
        character(len_trim(name) + 1, c_char) :: text
        call terminate(text, name)
        with_name = callee(text)
    end function

    recursive logical function starprof_enabled()
        starprof_enabled = c_enabled() /= 0
    end function

    recursive subroutine starprof_start(status)
        integer, intent(out), optional :: status
        call give(c_start(), status)
    end subroutine

    recursive subroutine starprof_stop(status)
        integer, intent(out), optional :: status
        call give(c_stop(), status)
    end subroutine

    recursive subroutine starprof_reset(status)
        integer, intent(out), optional :: status
        call give(c_reset(), status)
    end subroutine

    recursive subroutine push_32(iteration, status)
        integer(int32), intent(in) :: iteration
        integer, intent(out), optional :: status
        call push_64(int(iteration, int64), status)
    end subroutine

    recursive subroutine push_64(iteration, status)
        integer(int64), intent(in) :: iteration
        integer, intent(out), optional :: status
        call give(c_iteration_push(int(iteration, c_long)), status)
    end subroutine

    recursive subroutine starprof_iteration_pop(status)
        integer, intent(out), optional :: status
        call give(c_iteration_pop(), status)
    end subroutine

    recursive integer function starprof_handle(name)
        character(*), intent(in) :: name
        starprof_handle = with_name(c_handle, name)
    end function

    recursive subroutine begin_name(name, status)
        character(*), intent(in) :: name
        integer, intent(out), optional :: status
        call give(with_name(c_begin, name), status)
    end subroutine

    recursive subroutine begin_handle(handle, status)
        integer, intent(in) :: handle
        integer, intent(out), optional :: status
        call give(c_begin_handle(int(handle, c_int)), status)
    end subroutine

    recursive subroutine end_name(name, status)
        character(*), intent(in) :: name
        integer, intent(out), optional :: status
        call give(with_name(c_end, name), status)
    end subroutine

    recursive subroutine end_handle(handle, status)
        integer, intent(in) :: handle
        integer, intent(out), optional :: status
        call give(c_end_handle(int(handle, c_int)), status)
    end subroutine

    recursive subroutine resume_name(name, status)
        character(*), intent(in) :: name
        integer, intent(out), optional :: status
        call give(with_name(c_resume, name), status)
    end subroutine

    recursive subroutine resume_handle(handle, status)
        integer, intent(in) :: handle
        integer, intent(out), optional :: status
        call give(c_resume_handle(int(handle, c_int)), status)
    end subroutine

    recursive subroutine end_work_name(name, amount, unit, status)
        character(*), intent(in) :: name, unit
        real(c_double), intent(in) :: amount
        integer, intent(out), optional :: status
        character(len_trim(name) + 1, c_char) :: name_text
        character(len_trim(unit) + 1, c_char) :: unit_text
        call terminate(name_text, name)
        call terminate(unit_text, unit)
        call give(c_end_work(name_text, amount, unit_text), status)
    end subroutine

    recursive subroutine end_work_handle(handle, amount, unit, status)
        integer, intent(in) :: handle
        real(c_double), intent(in) :: amount
        character(*), intent(in) :: unit
        integer, intent(out), optional :: status
        character(len_trim(unit) + 1, c_char) :: unit_text
        call terminate(unit_text, unit)
        call give(c_end_work_handle(int(handle, c_int), amount, unit_text), status)
    end subroutine

    recursive subroutine starprof_group(region, group, status)
        character(*), intent(in) :: region, group
        integer, intent(out), optional :: status
        character(len_trim(region) + 1, c_char) :: region_text
        character(len_trim(group) + 1, c_char) :: group_text
        call terminate(region_text, region)
        call terminate(group_text, group)
        call give(c_group(region_text, group_text), status)
    end subroutine

    ! With no name, leaves the phase without entering another.
    recursive subroutine starprof_phase(name, status)
        character(*), intent(in), optional :: name
        integer, intent(out), optional :: status
        if (present(name)) then
            call give(enter_phase(name), status)
        else
            call give(c_phase(c_null_ptr), status)
        end if
    end subroutine

    recursive integer(c_int) function enter_phase(name)
        character(*), intent(in) :: name
        character(len_trim(name) + 1, c_char), target :: text
        call terminate(text, name)
        enter_phase = c_phase(c_loc(text(1:1)))
    end function

    ! These two print on standard error, or on a unit that is open for formatted output.
    recursive subroutine starprof_report(unit, status)
        integer, intent(in), optional :: unit
        integer, intent(out), optional :: status
        call give(print_with(c_report, unit), status)
    end subroutine

    recursive subroutine starprof_flush(unit, status)
        integer, intent(in), optional :: unit
        integer, intent(out), optional :: status
        call give(print_with(c_flush, unit), status)
    end subroutine

    ! C cannot write to a Fortran unit, so the report goes through memory.
    recursive integer(c_int) function print_with(callee, unit) result(outcome)
        procedure(of_pointer) :: callee
        integer, intent(in), optional :: unit
        type(c_ptr), target, volatile :: address
        integer(c_size_t), target, volatile :: length
        type(c_ptr) :: stream
        character(kind=c_char), pointer :: text(:)

        if (.not. present(unit)) then
            outcome = callee(c_null_ptr)
            return
        end if
        outcome = -enomem
        stream = c_open_memstream(c_loc(address), c_loc(length))
        if (.not. c_associated(stream)) return
        outcome = callee(stream)
        if (c_fclose(stream) /= 0 .or. .not. c_associated(address)) outcome = -enomem
        if (outcome == 0) then
            call c_f_pointer(address, text, [length])
            outcome = write_lines(unit, text)
        end if
        call c_free(address)
    end function

    recursive integer(c_int) function write_lines(unit, text) result(outcome)
        integer, intent(in) :: unit
        character(kind=c_char), intent(in) :: text(:)
        integer :: first, last, error

        error = 0
        first = 1
        do last = 1, size(text)
            if (text(last) /= c_new_line .or. error /= 0) cycle
            write (unit, "(*(a))", iostat=error) text(first:last - 1)
            first = last + 1
        end do
        outcome = merge(0_c_int, -eio, error == 0)
    end function
end module

/* Every system call that is emulated, by its generic number.
 *
 * HOST(number, name, arguments) is given to the host's kernel as it is, once its paths have been
 * looked up. OWN(number, name, arguments) is done by sys_NAME, and FLAGGED adds SyscallFlags.
 * emu/common/system_call.h explains the arguments. */
#ifndef EMU_LINUX_SYSCALL_TABLE_H
#define EMU_LINUX_SYSCALL_TABLE_H

/* clang-format off */
#define SYSCALLS(HOST, OWN, FLAGGED)                                                               \
    /* Files by name */                                                                            \
    OWN(56, openat, "dsOo")                     OWN(437, openat2, "dsxu")                          \
    OWN(79, newfstatat, "dPxa")                 HOST(291, statx, "dPaxx")                          \
    HOST(48, faccessat, "dPo")                  HOST(439, faccessat2, "dPoa")                      \
    OWN(78, readlinkat, "dsxu")                 HOST(43, statfs, "Px")                             \
    HOST(33, mknodat, "dLox")                   HOST(34, mkdirat, "dLo")                           \
    OWN(35, unlinkat, "dLx")                    HOST(36, symlinkat, "sdL")                         \
    OWN(37, linkat, "dsdLx")                    HOST(276, renameat2, "dLdLx")                      \
    HOST(45, truncate, "Pl")                    HOST(88, utimensat, "dPxa")                        \
    HOST(53, fchmodat, "dPo")                   HOST(452, fchmodat2, "dPoa")                       \
    HOST(54, fchownat, "dPiia")                 HOST(166, umask, "o")                              \
    HOST(17, getcwd, "xu")                      OWN(49, chdir, "s")                                \
    HOST(50, fchdir, "f")                       OWN(51, chroot, "P")                               \
    HOST(5, setxattr, "Psxux")                  HOST(6, lsetxattr, "Lsxux")                        \
    HOST(7, fsetxattr, "fsxux")                 HOST(8, getxattr, "Psxu")                          \
    HOST(9, lgetxattr, "Lsxu")                  HOST(10, fgetxattr, "fsxu")                        \
    HOST(11, listxattr, "Pxu")                  HOST(12, llistxattr, "Lxu")                        \
    HOST(13, flistxattr, "fxu")                 HOST(14, removexattr, "Ps")                        \
    HOST(15, lremovexattr, "Ls")                HOST(16, fremovexattr, "fs")                       \
    HOST(264, name_to_handle_at, "dLxxx")       HOST(265, open_by_handle_at, "fxO")                \
    HOST(40, mount, "sssxx")                    HOST(39, umount2, "sx")                            \
    OWN(41, pivot_root, "ss")                                                                      \
    /* Descriptors */                                                                              \
    OWN(57, close, "f")                         OWN(436, close_range, "iix")                       \
    HOST(23, dup, "f")                          OWN(24, dup3, "fix")                               \
    OWN(25, fcntl, "fix")                       HOST(29, ioctl, "fxx")                             \
    OWN(80, fstat, "fx")                        HOST(44, fstatfs, "fx")                            \
    OWN(61, getdents64, "fxu")                  HOST(62, lseek, "fli")                             \
    OWN(63, read, "fxu")                        HOST(64, write, "fxu")                             \
    OWN(65, readv, "fxi")                       HOST(66, writev, "fxi")                            \
    OWN(67, pread64, "fxul")                    HOST(68, pwrite64, "fxul")                         \
    OWN(69, preadv, "fxil")                     HOST(70, pwritev, "fxil")                          \
    OWN(286, preadv2, "fxillx")                 HOST(287, pwritev2, "fxillx")                      \
    OWN(71, sendfile, "ffxu")                   HOST(285, copy_file_range, "fxfxux")               \
    HOST(75, vmsplice, "fxux")                  OWN(76, splice, "fxfxux")                          \
    HOST(77, tee, "ffux")                       HOST(59, pipe2, "xO")                              \
    HOST(46, ftruncate, "fl")                   HOST(47, fallocate, "fxll")                        \
    HOST(52, fchmod, "fo")                      HOST(55, fchown, "fii")                            \
    HOST(32, flock, "fx")                       HOST(279, memfd_create, "sx")                      \
    HOST(81, sync, "")                          HOST(267, syncfs, "f")                             \
    HOST(82, fsync, "f")                        HOST(83, fdatasync, "f")                           \
    HOST(84, sync_file_range, "fllx")           HOST(213, readahead, "flu")                        \
    HOST(223, fadvise64, "flli")                HOST(58, vhangup, "")                              \
    /* Waiting for events */                                                                       \
    OWN(72, pselect6, "ixxxxx")                 OWN(73, ppoll, "xuxxu")                            \
    HOST(20, epoll_create1, "x")                OWN(21, epoll_ctl, "fifx")                         \
    OWN(22, epoll_pwait, "fxiixu")              OWN(441, epoll_pwait2, "fxixxu")                   \
    HOST(19, eventfd2, "ix")                    OWN(74, signalfd4, "ixux")                         \
    HOST(26, inotify_init1, "x")                HOST(27, inotify_add_watch, "fPx")                 \
    HOST(28, inotify_rm_watch, "fi")            HOST(262, fanotify_init, "xO")                     \
    HOST(263, fanotify_mark, "fxxdL")                                                              \
    /* Asynchronous I/O */                                                                         \
    OWN(0, io_setup, "ix")                      OWN(1, io_destroy, "x")                            \
    OWN(2, io_submit, "xlx")                    HOST(3, io_cancel, "xxx")                          \
    OWN(4, io_getevents, "xllxx")               OWN(292, io_pgetevents, "xllxxx")                  \
    /* Sockets */                                                                                  \
    HOST(198, socket, "ixi")                    HOST(199, socketpair, "ixix")                      \
    HOST(200, bind, "fxi")                      HOST(201, listen, "fi")                            \
    HOST(202, accept, "fxx")                    HOST(242, accept4, "fxxx")                         \
    HOST(203, connect, "fxi")                   HOST(210, shutdown, "fi")                          \
    HOST(204, getsockname, "fxx")               HOST(205, getpeername, "fxx")                      \
    HOST(206, sendto, "fxuxxi")                 HOST(207, recvfrom, "fxuxxx")                      \
    HOST(208, setsockopt, "fiixi")              HOST(209, getsockopt, "fiixx")                     \
    HOST(211, sendmsg, "fxx")                   HOST(212, recvmsg, "fxx")                          \
    HOST(269, sendmmsg, "fxix")                 HOST(243, recvmmsg, "fxixx")                       \
    /* Memory */                                                                                   \
    FLAGGED(214, brk, "x", SYSCALL_ADDRESS)     FLAGGED(222, mmap, "xuxxfx", SYSCALL_ADDRESS)      \
    OWN(215, munmap, "xu")                      FLAGGED(216, mremap, "xuuxx", SYSCALL_ADDRESS)     \
    OWN(226, mprotect, "xux")                   OWN(233, madvise, "xui")                           \
    HOST(227, msync, "xux")                     HOST(232, mincore, "xux")                          \
    HOST(228, mlock, "xu")                      HOST(284, mlock2, "xux")                           \
    HOST(229, munlock, "xu")                    OWN(230, mlockall, "x")                            \
    OWN(231, munlockall, "")                    OWN(283, membarrier, "ixi")                        \
    HOST(235, mbind, "xuixux")                  HOST(236, get_mempolicy, "xxuxx")                  \
    HOST(237, set_mempolicy, "ixu")             HOST(270, process_vm_readv, "ixuxux")              \
    HOST(271, process_vm_writev, "ixuxux")      HOST(239, move_pages, "iuxxxx")                    \
    HOST(238, migrate_pages, "iuxx")            HOST(234, remap_file_pages, "xuxux")               \
    /* System V and POSIX IPC */                                                                   \
    HOST(186, msgget, "xo")                     HOST(187, msgctl, "iix")                           \
    HOST(188, msgrcv, "ixulx")                  HOST(189, msgsnd, "ixux")                          \
    HOST(190, semget, "xio")                    OWN(191, semctl, "iiix")                           \
    OWN(192, semtimedop, "ixux")                HOST(193, semop, "ixu")                            \
    HOST(194, shmget, "xuo")                    HOST(195, shmctl, "iix")                           \
    FLAGGED(196, shmat, "ixx", SYSCALL_ADDRESS) OWN(197, shmdt, "x")                               \
    HOST(180, mq_open, "sOox")                  HOST(181, mq_unlink, "s")                          \
    OWN(182, mq_timedsend, "fxuix")             OWN(183, mq_timedreceive, "fxuxx")                 \
    HOST(184, mq_notify, "fx")                  HOST(185, mq_getsetattr, "fxx")                    \
    /* Threads and processes */                                                                    \
    OWN(220, clone, "xxxxx")                    OWN(435, clone3, "xu")                             \
    FLAGGED(221, execve, "sxx", SYSCALL_LEAVES) FLAGGED(281, execveat, "dsxxx", SYSCALL_LEAVES)    \
    FLAGGED(93, exit, "i", SYSCALL_LEAVES)      FLAGGED(94, exit_group, "i", SYSCALL_LEAVES)       \
    OWN(260, wait4, "ixxx")                     HOST(95, waitid, "iixxx")                          \
    OWN(96, set_tid_address, "x")               OWN(99, set_robust_list, "xu")                     \
    HOST(100, get_robust_list, "ixx")           OWN(98, futex, "xxixxx")                           \
    OWN(449, futex_waitv, "xixxi")              OWN(97, unshare, "x")                              \
    OWN(268, setns, "fx")                       HOST(272, kcmp, "iiiuu")                           \
    HOST(434, pidfd_open, "ix")                 HOST(438, pidfd_getfd, "fix")                      \
    HOST(172, getpid, "")                       HOST(173, getppid, "")                             \
    HOST(178, gettid, "")                       HOST(154, setpgid, "ii")                           \
    HOST(155, getpgid, "i")                     HOST(156, getsid, "i")                             \
    HOST(157, setsid, "")                       OWN(167, prctl, "ixxxx")                           \
    HOST(92, personality, "x")                  OWN(261, prlimit64, "iixx")                        \
    OWN(163, getrlimit, "ix")                   OWN(164, setrlimit, "ix")                          \
    OWN(277, seccomp, "ixx")                    OWN(117, ptrace, "lixx")                           \
    /* Scheduling */                                                                               \
    HOST(118, sched_setparam, "ix")             HOST(121, sched_getparam, "ix")                    \
    HOST(119, sched_setscheduler, "iix")        HOST(120, sched_getscheduler, "i")                 \
    HOST(122, sched_setaffinity, "iux")         HOST(123, sched_getaffinity, "iux")                \
    HOST(125, sched_get_priority_max, "i")      HOST(126, sched_get_priority_min, "i")             \
    HOST(274, sched_setattr, "ixx")             HOST(275, sched_getattr, "ixix")                   \
    HOST(124, sched_yield, "")                  HOST(127, sched_rr_get_interval, "ix")             \
    HOST(140, setpriority, "iii")               HOST(141, getpriority, "ii")                       \
    HOST(30, ioprio_set, "iix")                 HOST(31, ioprio_get, "ii")                         \
    HOST(168, getcpu, "xx")                                                                        \
    /* Signals */                                                                                  \
    HOST(129, kill, "ik")                       OWN(130, tkill, "ik")                              \
    OWN(131, tgkill, "iik")                     HOST(424, pidfd_send_signal, "fkxx")               \
    HOST(138, rt_sigqueueinfo, "ikx")           OWN(240, rt_tgsigqueueinfo, "iikx")                \
    OWN(132, sigaltstack, "xx")                 OWN(133, rt_sigsuspend, "xu")                      \
    OWN(134, rt_sigaction, "kxxu")              OWN(135, rt_sigprocmask, "ixxu")                   \
    OWN(136, rt_sigpending, "xu")               OWN(137, rt_sigtimedwait, "xxxu")                  \
    FLAGGED(139, rt_sigreturn, "", SYSCALL_LEAVES)                                                 \
    /* Time */                                                                                     \
    OWN(113, clock_gettime, "ix")               HOST(114, clock_getres, "ix")                      \
    OWN(169, gettimeofday, "xx")                OWN(153, times, "x")                               \
    OWN(165, getrusage, "ix")                   OWN(101, nanosleep, "xx")                          \
    OWN(115, clock_nanosleep, "ixxx")           HOST(102, getitimer, "ix")                         \
    HOST(103, setitimer, "ixx")                 HOST(107, timer_create, "ixx")                     \
    OWN(108, timer_gettime, "ix")               OWN(109, timer_getoverrun, "i")                    \
    OWN(110, timer_settime, "ixxx")             OWN(111, timer_delete, "i")                        \
    HOST(85, timerfd_create, "ix")              OWN(86, timerfd_settime, "fxxx")                   \
    HOST(87, timerfd_gettime, "fx")             HOST(112, clock_settime, "ix")                     \
    HOST(170, settimeofday, "xx")               HOST(171, adjtimex, "x")                           \
    HOST(266, clock_adjtime, "ix")                                                                 \
    /* Credentials */                                                                              \
    HOST(174, getuid, "")                       HOST(175, geteuid, "")                             \
    HOST(176, getgid, "")                       HOST(177, getegid, "")                             \
    OWN(146, setuid, "i")                       HOST(144, setgid, "i")                             \
    OWN(145, setreuid, "ii")                    HOST(143, setregid, "ii")                          \
    OWN(147, setresuid, "iii")                  HOST(149, setresgid, "iii")                        \
    HOST(148, getresuid, "xxx")                 HOST(150, getresgid, "xxx")                        \
    HOST(151, setfsuid, "i")                    HOST(152, setfsgid, "i")                           \
    HOST(158, getgroups, "ix")                  HOST(159, setgroups, "ix")                         \
    HOST(90, capget, "xx")                      HOST(91, capset, "xx")                             \
    HOST(217, add_key, "ssxui")                 HOST(218, request_key, "sssi")                     \
    HOST(219, keyctl, "ixxxx")                                                                     \
    /* The system */                                                                               \
    OWN(160, uname, "x")                        OWN(179, sysinfo, "x")                             \
    OWN(278, getrandom, "xux")                  HOST(116, syslog, "ixi")                           \
    HOST(161, sethostname, "xu")                HOST(162, setdomainname, "xu")

/* The rest of Linux 6.12's calls. They fail with ENOSYS, as on a kernel built without them. */
#define MISSING_SYSCALLS(X)                                                                        \
    X(18, lookup_dcookie)           X(42, nfsservctl)               X(60, quotactl)                \
    X(89, acct)                     X(104, kexec_load)              X(105, init_module)            \
    X(106, delete_module)           X(128, restart_syscall)         X(142, reboot)                 \
    X(224, swapon)                  X(225, swapoff)                 X(241, perf_event_open)        \
    X(273, finit_module)            X(280, bpf)                     X(282, userfaultfd)            \
    X(288, pkey_mprotect)           X(289, pkey_alloc)              X(290, pkey_free)              \
    X(293, rseq)                    X(294, kexec_file_load)         X(425, io_uring_setup)         \
    X(426, io_uring_enter)          X(427, io_uring_register)       X(428, open_tree)              \
    X(429, move_mount)              X(430, fsopen)                  X(431, fsconfig)               \
    X(432, fsmount)                 X(433, fspick)                  X(440, process_madvise)        \
    X(442, mount_setattr)           X(443, quotactl_fd)             X(444, landlock_create_ruleset)\
    X(445, landlock_add_rule)       X(446, landlock_restrict_self)  X(447, memfd_secret)           \
    X(448, process_mrelease)        X(450, set_mempolicy_home_node) X(451, cachestat)              \
    X(453, map_shadow_stack)        X(454, futex_wake)              X(455, futex_wait)             \
    X(456, futex_requeue)           X(457, statmount)               X(458, listmount)              \
    X(459, lsm_get_self_attr)       X(460, lsm_set_self_attr)       X(461, lsm_list_modules)       \
    X(462, mseal)
/* clang-format on */

#endif

/* The classes into which reports sort the instructions of any guest. */
#ifndef IR_INSN_CLASS_H
#define IR_INSN_CLASS_H

/* clang-format off */
#define INSN_CLASSES(X)                                                                            \
    X(INTEGER, "integer") X(MULTIPLY, "multiply") X(DIVIDE, "divide")                              \
    X(LOAD, "load") X(STORE, "store") X(ATOMIC, "atomic")                                          \
    X(BRANCH, "branch") X(JUMP, "jump") X(CALL, "call") X(RETURN, "return")                        \
    X(FLOAT, "float") X(VECTOR, "vector") X(VECTOR_LOAD, "vector-load")                            \
    X(VECTOR_STORE, "vector-store") X(VECTOR_CONFIG, "vector-config") X(SYSTEM, "system")

#define X(name, text) INSN_##name,
typedef enum { INSN_CLASSES(X) INSN_CLASS_COUNT } InsnClass;
#undef X
/* clang-format on */

static inline const char *insn_class_name(InsnClass class)
{
#define X(name, text) text,
    static const char *const names[] = {INSN_CLASSES(X)};
#undef X
    return names[class];
}

#endif

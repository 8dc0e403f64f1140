#include "naming/bare_signature.h"

void bare_signature_init(BareSignature *bare, const Abi *abi)
{
    static const Type word = {TYPE_INTEGER, .plain = &word, .size = 8, .align = 8};
    Signature *signature = &bare->signature;
    *signature = (Signature){NULL, bare->parameters, BARE_PARAMETERS, true, {.type = &word}};
    for (unsigned i = 0; i < BARE_PARAMETERS; i++)
        bare->parameters[i] = (Parameter){.type = &word};
    abi->place(signature);

    signature->result.type = NULL;
    while (bare->parameters[signature->count - 1].pieces[0].on_stack)
        signature->count--;
    for (Parameter *each = bare->parameters; each < bare->parameters + signature->count; each++) {
        each->name = abi->ir->globals[each->pieces[0].global].name;
        each->type = NULL;
    }
}

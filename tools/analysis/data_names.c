#include "tools/analysis/data_names.h"

#include "tools/analysis/decoder.h"
#include "tools/cli/command.h"

typedef struct {
    bool is_tried;
    Namer *namer;
    GError *error;
} Module;

struct DataNames {
    const Profile *profile;
    const StoreRun *run;
    const Abi *abi;
    Module *modules;
    IrFunc *ir;
    GPtrArray *owned;
};

DataNames *data_names_new(const Profile *profile, const StoreRun *run, GError **error)
{
    const Decoder *decoder = decoder_find(run, error);
    if (!decoder)
        return NULL;
    DataNames *names = g_new(DataNames, 1);
    *names = (DataNames){.profile = profile,
                         .run = run,
                         .abi = decoder->abi,
                         .modules = g_new0(Module, profile->module_count),
                         .ir = g_new(IrFunc, 1),
                         .owned = g_ptr_array_new_with_free_func(g_free)};
    return names;
}

void data_names_free(DataNames *names)
{
    if (!names)
        return;
    for (Module *module = names->modules; module < names->modules + names->profile->module_count;
         module++) {
        if (module->error)
            command_warn("%s", module->error->message);
        else if (module->namer && namer_warning(module->namer))
            command_warn("%s", namer_warning(module->namer));
        g_clear_error(&module->error);
        namer_free(module->namer);
    }
    g_free(names->modules);
    g_free(names->ir);
    g_ptr_array_unref(names->owned);
    g_free(names);
}

const Abi *data_names_abi(const DataNames *names)
{
    return names->abi;
}

Namer *data_names_module(DataNames *names, uint32_t index)
{
    Module *module = &names->modules[index];
    const ProfileModule *file = &names->profile->modules[index];
    if (!module->is_tried && file->path)
        module->namer =
            namer_open(names->abi, file->path, file->build_id, names->run->sysroot, &module->error);
    module->is_tried = true;
    return module->namer;
}

static void *own(DataNames *names, void *block)
{
    g_ptr_array_add(names->owned, block);
    return block;
}

const Access *data_names_access(DataNames *names, const ProfileInsn *insn)
{
    Access plain[MAX_ACCESSES] = {0};
    unsigned count = access_decode(names->abi, names->ir, insn->bytes, insn->size, plain);
    if (!count)
        return NULL;
    Namer *namer = data_names_module(names, names->profile->functions[insn->function].module);
    const Access *access = namer ? namer_access(namer, insn->address) : NULL;
    if (access)
        return access;
    Access *kept = own(names, g_memdup2(plain, count * sizeof *plain));
    for (Access *each = kept; each < kept + count; each++) {
        each->next = each + 1 < kept + count ? each + 1 : NULL;
        each->address = insn->address;
        each->class = ACCESS_UNKNOWN;
        each->detail = "the code is in no file that can be read";
    }
    return kept;
}

char *data_abbreviate(const char *name)
{
    enum { LONGEST = 24 };
    GString *text = g_string_new(NULL);
    unsigned depth = 0;
    size_t opened = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '<' && depth++ == 0)
            opened = text->len + 1;
        if (*at == '>' && depth && --depth == 0 && text->len - opened > LONGEST)
            g_string_append(g_string_truncate(text, opened), "...");
        g_string_append_c(text, *at);
    }
    return g_string_free(text, false);
}

static char *label_of(const Access *access)
{
    if (access->class == ACCESS_UNKNOWN)
        return g_strdup("{ ? }");
    if (access->class == ACCESS_SAVE)
        return g_strdup_printf("{ %s %s }", access->writes ? "save" : "restore", access->detail);
    if (!access->type_name)
        return g_strdup_printf("{ %s }", access->expression ?: access->detail);
    g_autofree char *label = g_strdup_printf("{ %s, %s }", access->expression, access->type_name);
    return data_abbreviate(label);
}

const char *data_names_label(DataNames *names, const ProfileInsn *insn)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Access *access = data_names_access(names, insn); access; access = access->next) {
        g_autofree char *label = label_of(access);
        if (!g_str_has_suffix(text->str, label))
            g_string_append_printf(text, "%s%s", text->len ? " " : "", label);
    }
    return text->len ? own(names, g_strdup(text->str)) : NULL;
}

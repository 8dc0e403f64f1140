/* Finding what a mistyped word was meant to be. */
#ifndef TOOLS_CLI_SUGGEST_H
#define TOOLS_CLI_SUGGEST_H

/* Start it as {.word = ...}, and offer it each choice. It borrows them all. */
typedef struct {
    const char *word;
    const char *best; /* NULL while none is close */
    unsigned distance;
} Suggestion;

void suggest_offer(Suggestion *suggestion, const char *choice);

/* "; did you mean 'BEST'?", or a copy of `otherwise`. The caller frees it. */
char *suggest_text(const Suggestion *suggestion, const char *otherwise);

#endif

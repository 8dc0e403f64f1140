#include "tools/cli/suggest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_COMPARED = 127, MOST_SLIPS = 3 };

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other.
 */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned rows[3][LONGEST_COMPARED + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *last = rows[(i + 2) % 3];
        const unsigned *before_last = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = row[j - 1] + 1;
            if (i)
                row[j] =
                    MIN(row[j], MIN(last[j] + 1, last[j - 1] + !same_letter(a[i - 1], b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], before_last[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggest_offer(Suggestion *suggestion, const char *choice)
{
    size_t word_length = strlen(suggestion->word);
    size_t length = strlen(choice);
    unsigned allowed = MIN(word_length / 3 + 1, MOST_SLIPS);
    unsigned distance = G_MAXUINT;
    if (MAX(word_length, length) <= MIN(MIN(word_length, length) + allowed, LONGEST_COMPARED))
        distance = edit_distance(suggestion->word, word_length, choice, length);
    if (distance > allowed) {
        /* Failing a near miss, the shortest choice that the word is a part of. */
        if (word_length < 3 || !strstr(choice, suggestion->word))
            return;
        distance = MOST_SLIPS + length;
    }
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = choice;
        suggestion->distance = distance;
    }
}

char *suggest_text(const Suggestion *suggestion, const char *otherwise)
{
    return suggestion->best ? g_strdup_printf("; did you mean '%s'?", suggestion->best)
                            : g_strdup(otherwise);
}

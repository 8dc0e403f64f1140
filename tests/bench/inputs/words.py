import sys

counts: dict[str, int] = {}
pairs, last = set(), ""
for line in open(sys.argv[1], encoding="latin-1"):
    for word in line.split():
        counts[word] = counts.get(word, 0) + 1
        pairs.add((last, word))
        last = word
print(sorted(counts, key=lambda w: (-counts[w], w))[:10], len(pairs),
      sum(i * i % 7 for i in range(1500000)))

// Work for V8's interpreter, both of its compilers, its collector and its regular expressions, and
// for the OpenSSL and zlib that node uses.
const crypto = require('crypto');
const zlib = require('zlib');

let seed = 1;
const random = () => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) >>> 8;

const words = Array.from({length: 60000}, () => random().toString(36));
const counts = new Map();
for (const word of words)
    counts.set(word.slice(0, 2), (counts.get(word.slice(0, 2)) || 0) + 1);
console.log(counts.size, words.slice().sort()[777], words.join(' ').match(/\b[a-f]\w*7\b/g).length);

let sum = 0;
for (let i = 1; i < 3e6; i++)
    sum += Math.sqrt(i) / (i % 7 + 1);
console.log(sum, 3n ** 2000n % 1000000007n);

const tree = depth => depth ? {left: tree(depth - 1), right: tree(depth - 1)} : null;
const size = node => node ? 1 + size(node.left) + size(node.right) : 0;
for (let turn = 0; turn < 10; turn++)
    sum += size(JSON.parse(JSON.stringify(tree(13))));
console.log(sum);

const text = Buffer.from(words.join('\n'));
const cipher = crypto.createCipheriv('aes-128-gcm', Buffer.alloc(16, 1), Buffer.alloc(12, 2));
const sealed = Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]);
for (const name of ['sha1', 'sha256', 'sha512'])
    console.log(crypto.createHash(name).update(sealed).digest('hex'));
zlib.gzip(text, (_, packed) => console.log(zlib.gunzipSync(packed).equals(text)));

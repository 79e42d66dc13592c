// Packs several files into one zip, which the peer reads as one import.

const GZIP = { header: 10, trailer: 8 }; // around the deflated bytes; the trailer begins with their CRC-32
const [VERSION, UTF8_NAMES, DEFLATE, JANUARY_1980] = [20, 0x800, 8, 0x21];

const bytes = (size) => (value) => Uint8Array.from({ length: size }, (_, at) => value >>> (8 * at));
const [u16, u32] = [bytes(2), bytes(4)];

/** `files` are `{name, body}`. */
export async function zip(files) {
  const [entries, directory] = [[], []];
  let offset = 0;
  for (const { name, body } of files) {
    const gzipped = await new Response(body.stream().pipeThrough(new CompressionStream("gzip"))).blob();
    const deflated = gzipped.slice(GZIP.header, -GZIP.trailer);
    const crc = gzipped.slice(-GZIP.trailer, 4 - GZIP.trailer);
    const path = new Blob([name]);
    const about = new Blob([
      ...[VERSION, UTF8_NAMES, DEFLATE, 0, JANUARY_1980].map(u16),
      ...[crc, u32(deflated.size), u32(body.size), u16(path.size), u16(0)],
    ]);
    entries.push(new Blob(["PK\x03\x04", about, path, deflated]));
    directory.push("PK\x01\x02", u16(VERSION), about, new Uint8Array(10), u32(offset), path);
    offset += entries.at(-1).size;
  }
  const [listing, count] = [new Blob(directory), u16(files.length)];
  return new Blob([...entries, listing, "PK\x05\x06", u32(0), count, count, u32(listing.size), u32(offset), u16(0)]);
}

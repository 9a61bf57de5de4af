// Turns an error's stack into the `StackFrame`s of crash.py, in source lines where there is a map.

import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { format } from 'node:util';

import { wellFormed } from './pipe.mjs';

const OUR_FOLDER = dirname(fileURLToPath(import.meta.url));
const CALL = /^\s+at (?:async )?(?:(.*?) \()?((?:file:|wasm:|\/|[A-Z]:).*?)(?::(\d+):(\d+))?\)?$/;
const INLINE_MAP = /\/\/# sourceMappingURL=data:[^,]*;base64,(\S+)\s*$/;
const LONGEST_LINE = 160;

/** @typedef {{root: string, engine: string, manifest: string}} Folders */
/** @typedef {{name: string, url: string, line: number, column: number}} Call */

/**
 * Anything can be thrown, and a core throws plain strings.
 * @param {unknown} error @param {Folders} folders @param {string[]} log
 */
export function describeError(error, folders, log) {
  if (!(error instanceof Error)) return { message: wellFormed(format(error)) };
  const calls = String(error.stack)
    .split('\n')
    .map(line => CALL.exec(line))
    .filter(parts => parts !== null)
    .map(([, name, url, line, column]) => ({
      name: name ?? '',
      url,
      line: Number(line ?? 0),
      column: Number(column ?? 0),
    }));
  // A panic in a core is only "unreachable", after a hook has printed its message.
  const panic = log.findLast(line => line.startsWith('panicked at'))?.split('\n\n')[0];
  const message = panic ? `${error}: ${panic}` : String(error);
  return { message: wellFormed(message), stack: describeCalls(calls, folders) };
}

/** Leaves out Node's calls and our own. @param {Call[]} calls @param {Folders} folders */
export function describeCalls(calls, folders) {
  return calls.flatMap(({ name, url, line, column }) => {
    if (url.startsWith('wasm:')) {
      return [{ function: name, file: 'the game core', line: 0, column: 0, code: '', owner: 'game' }];
    }
    const path = url.startsWith('file:') ? fileURLToPath(url) : url;
    if (!line || path.startsWith('node:') || path.startsWith(OUR_FOLDER)) return [];
    const place = inSource(path, line, column);
    const text = place.text.split('\n')[place.line - 1] ?? '';
    const from = text.length > LONGEST_LINE ? Math.max(place.column - LONGEST_LINE / 2, 0) : 0;
    const inEngine = place.path.startsWith(folders.engine + sep);
    const file = relative(inEngine ? folders.engine : folders.root, place.path).replaceAll(sep, '/');
    return [
      {
        function: name,
        file: inEngine ? `vimp-engine/${file}` : file,
        line: place.line,
        column: place.column,
        code: wellFormed(text.slice(from, from + LONGEST_LINE).trim()),
        owner: inEngine ? 'engine' : 'game',
        bundled: dirname(place.path) === dirname(folders.manifest),
      },
    ];
  });
}

/** The place in the source for one in a bundle. @param {string} path @param {number} line @param {number} column */
function inSource(path, line, column) {
  const text = read(path);
  const inline = INLINE_MAP.exec(text)?.[1];
  try {
    const payload = JSON.parse(inline ? Buffer.from(inline, 'base64').toString() : read(`${path}.map`));
    const entry = new SourceMap(payload).findEntry(line - 1, column - 1);
    if ('originalSource' in entry) {
      const source = resolve(dirname(path), payload.sourceRoot ?? '', entry.originalSource);
      return {
        path: source,
        line: entry.originalLine + 1,
        column: entry.originalColumn + 1,
        text: payload.sourcesContent?.[payload.sources.indexOf(entry.originalSource)] ?? read(source),
      };
    }
  } catch {
    // It has no source map.
  }
  return { path, line, column, text };
}

/** @param {string} path @returns {string} Empty for a file that cannot be read. */
function read(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

// A language server that cannot be asked for diagnostics. It sends them in two passes, and only when they have changed.
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from 'vscode-jsonrpc/node'

const rpc = createMessageConnection(new StreamMessageReader(process.stdin), new StreamMessageWriter(process.stdout))
const start = { line: 0, character: 0 }
let wasWrong

function check(uri, text) {
  const isWrong = text.includes('wrong')
  if (isWrong === wasWrong) return
  wasWrong = isWrong
  const errors = isWrong ? [{ range: { start, end: start }, severity: 1, message: 'That is wrong.' }] : []
  for (const diagnostics of [[], errors]) rpc.sendNotification('textDocument/publishDiagnostics', { uri, diagnostics })
}

rpc.onRequest('initialize', () => ({ capabilities: {} }))
rpc.onNotification('textDocument/didOpen', ({ textDocument }) => check(textDocument.uri, textDocument.text))
rpc.onNotification('textDocument/didChange', ({ textDocument, contentChanges }) =>
  check(textDocument.uri, contentChanges[0].text),
)
rpc.listen()

"""As much of WS-Management as Ansible's `winrm` and `psrp` connections need. The formats are those of MS-WSMV and MS-PSRP."""

import base64
import re
import struct
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree
from xml.sax.saxutils import escape

SHELL = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"
ENVELOPE = f"""<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:rsp="{SHELL}"
 xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing" xmlns:x="http://schemas.xmlsoap.org/ws/2004/09/transfer"
 xmlns:w="http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd"><s:Header><a:RelatesTo>%s</a:RelatesTo></s:Header><s:Body>%s</s:Body></s:Envelope>"""
CREATED = """<x:ResourceCreated><a:Address>here</a:Address><a:ReferenceParameters><w:ResourceURI>%s</w:ResourceURI><w:SelectorSet>
<w:Selector Name="ShellId">%s</w:Selector></w:SelectorSet></a:ReferenceParameters></x:ResourceCreated>"""

SESSION_CAPABILITY, RUNSPACE_STATE, CREATE_PIPELINE = 0x10002, 0x21005, 0x21006
PIPELINE_INPUT, PIPELINE_OUTPUT, PIPELINE_STATE = 0x41002, 0x41004, 0x41006
VERSIONS = "".join(f'<Version N="{name}">{number}</Version>' for name, number in
                   [("protocolversion", "2.3"), ("PSVersion", "2.0"), ("SerializationVersion", "1.1.0.1")])

command_lines = {}
inputs = defaultdict(bytes)


def packed(kind, text):
    """A PSRP message to the client, in one fragment."""
    message = struct.pack("<II", 1, kind) + bytes(32) + text.encode()
    return struct.pack(">QQBI", 1, 0, 3, len(message)) + message


def unpacked(data):
    """The kind and the XML of each PSRP message in a run of fragments."""
    messages = defaultdict(bytes)
    while data:
        number, _, _, length = struct.unpack(">QQBI", data[:21])
        messages[number] += data[21 : 21 + length]
        data = data[21 + length :]
    return [(struct.unpack("<I", message[4:8])[0], message[40:]) for message in messages.values()]


def text_of(element):
    return re.sub(r"_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), element.text or "")


def state(name, number):
    return f'<Obj RefId="0"><MS><I32 N="{name}">{number}</I32></MS></Obj>'


def run_pipeline(data, run):
    script, lines = "", []
    for kind, text in unpacked(data):
        if kind == CREATE_PIPELINE:
            script = text_of(ElementTree.fromstring(text).find(".//S[@N='Cmd']"))
        elif kind == PIPELINE_INPUT:
            lines += [text_of(element) for element in ElementTree.fromstring(text).iter("S")]
    output = run("over_psrp", script, "\n".join(lines).encode())[1].decode()
    return packed(PIPELINE_OUTPUT, f"<S>{escape(output)}</S>") + packed(PIPELINE_STATE, state("PipelineState", 4))


def received(command, is_psrp, run):
    if command is None:
        opened = packed(SESSION_CAPABILITY, f'<Obj RefId="0"><MS>{VERSIONS}</MS></Obj>') + packed(RUNSPACE_STATE, state("RunspaceState", 2))
        return f'<rsp:Stream Name="stdout">{base64.b64encode(opened).decode()}</rsp:Stream>'
    if is_psrp:
        status, output, complaint = 0, run_pipeline(base64.b64decode(command_lines[command][1]) + inputs[command], run), b""
    else:
        status, output, complaint = run("over_winrm", " ".join(command_lines[command]), inputs[command])
    streams = [("stdout", output), ("stderr", complaint)]
    text = "".join(f'<rsp:Stream Name="{name}">{base64.b64encode(data).decode()}</rsp:Stream>' for name, data in streams if data)
    return f'{text}<rsp:CommandState State="{SHELL}/CommandState/Done"><rsp:ExitCode>{status}</rsp:ExitCode></rsp:CommandState>'


def body_for(action, request, is_psrp, run):
    if action == "Create":
        return CREATED % (request.findtext(".//{*}ResourceURI"), uuid.uuid4())
    if action == "Command":
        line = request.find(".//{*}CommandLine")
        command = line.get("CommandId") or str(uuid.uuid4())
        command_lines[command] = [element.text or "" for element in line]
        return f"<rsp:CommandResponse><rsp:CommandId>{command}</rsp:CommandId></rsp:CommandResponse>"
    if action == "Send":
        for stream in request.findall(".//{*}Stream"):
            inputs[stream.get("CommandId")] += base64.b64decode(stream.text or "")
    if action == "Receive":
        command = request.find(".//{*}DesiredStream").get("CommandId")
        return f"<rsp:ReceiveResponse>{received(command, is_psrp, run)}</rsp:ReceiveResponse>"
    return ""


def serve(port, run):
    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            request = ElementTree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
            action = request.findtext(".//{*}Action").rpartition("/")[2]
            is_psrp = "powershell" in request.findtext(".//{*}ResourceURI")
            with open(f"/srv/heard/over_{'psrp' if is_psrp else 'winrm'}.requests", "a") as log:
                print(action, self.headers["Authorization"], file=log)
            content = (ENVELOPE % (request.findtext(".//{*}MessageID"), body_for(action, request, is_psrp, run))).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    ThreadingHTTPServer(("127.0.0.1", port), Endpoint).serve_forever()

-- A Wireshark dissector for Exacta's offload protocol, which docs/reference/protocol.md and
-- programs.md specify.
--
--   wireshark -X lua_script:exacta.lua run.pcap

local exacta = Proto("exacta", "Exacta offload protocol")

local ETHERTYPE = 0x88B5
-- Offsets in this file count from the end of Ethernet's header.
local HEADER_LEN, MAX_PAYLOAD_LEN = 26, 1468
local HELLO, ACCUMULATE, READ, ROUND, REDUCE = 1, 4, 5, 6, 7
local WRITE, FETCH, LOAD, RUN = 8, 9, 10, 11
local INSTRUCTION_LEN = 12

local OPERATIONS = {
    "hello", "open", "close", "accumulate", "read", "round", "reduce", "write", "fetch", "load", "run",
}
local STATUSES = {
    [0] = "ok", "duplicate", "gap", "busy", "no lease", "version", "operation", "format",
    "malformed", "target", "mismatch", "program", "range",
}
local FORMATS = {
    "f64", "f32", "f16", "bf16", "posit32", "bposit32",
    [8] = "i8", [9] = "i16", [10] = "i32", [11] = "i64",
    [12] = "u8", [13] = "u16", [14] = "u32", [15] = "u64",
}
local SIZES = { 8, 4, 2, 2, 4, 4, nil, 1, 2, 4, 8, 1, 2, 4, 8 }
local KINDS = { "sum", "dot" }
local ROUNDINGS = { [0] = "nearest", "down", "up", "toward zero" }
local OUTCOMES = { [0] = "exact", "inexact", "out of range" }
local SPACES = { [0] = "memory", "totals", "output" }
local CODES = { "add", "subtract", "round", "round total", "divide", "root", "repeat", "end" }

local fields = {}

local function field(type, name, label, ...)
    local made = ProtoField[type]("exacta." .. name, label, ...)
    fields[#fields + 1] = made
    return made
end

-- A layout is a list of { offset, size, field }.
local HEADER = {
    { 0, 1, field("uint8", "version", "Version") },
    { 1, 1, field("uint8", "operation", "Operation", base.DEC, OPERATIONS, 0x7F) },
    { 1, 1, field("bool", "reply", "Reply", 8, nil, 0x80) },
    { 2, 2, field("uint16", "length", "Length") },
    { 4, 1, field("uint8", "status", "Status", base.DEC, STATUSES) },
    { 5, 1, field("uint8", "context", "Context") },
    { 6, 4, field("uint32", "request", "Request id", base.HEX) },
    { 10, 8, field("uint64", "lease", "Lease id", base.HEX) },
    { 18, 4, field("uint32", "sequence", "Sequence number (in a reply, the next)") },
    { 22, 1, field("uint8", "format", "Format", base.DEC, FORMATS) },
    { 23, 1, field("uint8", "fraction_bits", "Fraction bits") },
    { 24, 1, field("uint8", "kind", "Kind", base.DEC, KINDS) },
    { 25, 1, field("bool", "clear", "Clear", 8, nil, 0x01) },
}
local DESCRIPTION = {
    { 0, 4, field("uint32", "device.operations", "Operations", base.HEX) },
    { 4, 4, field("uint32", "device.formats", "Formats of terms", base.HEX) },
    { 8, 4, field("uint32", "device.result_formats", "Formats of results", base.HEX) },
    { 12, 2, field("uint16", "device.contexts", "Contexts") },
    { 14, 2, field("uint16", "device.buffer_frames", "Buffer space in frames") },
    { 16, 4, field("uint32", "device.lease_ms", "Lease time in ms") },
    { 20, 4, field("bool", "device.busy", "Lease is live", 32, nil, 0x01) },
    { 24, 16, field("stringz", "device.name", "Name") },
    { 40, 4, field("uint32", "device.applied", "Applied") },
    { 44, 4, field("uint32", "device.duplicates", "Duplicates") },
    { 48, 4, field("uint32", "device.refused", "Refused") },
    { 52, 4, field("uint32", "device.damaged", "Damaged") },
    { 56, 4, field("uint32", "device.link_errors", "Link errors") },
    { 60, 4, field("uint32", "device.overflows", "Overflows") },
    { 64, 4, field("uint32", "device.lane_formats", "Formats of the lanes", base.HEX) },
    { 68, 2, field("uint16", "device.lanes", "Lanes") },
    { 70, 2, field("uint16", "device.memory", "Words of each lane's memory") },
    { 72, 2, field("uint16", "device.totals", "Totals of each lane") },
    { 74, 2, field("uint16", "device.instructions", "Instructions") },
    { 76, 2, field("uint16", "device.input", "Words of the input queue") },
    { 78, 2, field("uint16", "device.output", "Words of the output queue") },
}
local STATE = {
    { 7, 1, field("uint8", "state.flags", "Flags", base.HEX) },
    { 8, 8, field("uint64", "state.count", "Count of terms") },
}
local TARGET = {
    { 0, 1, field("uint8", "target.format", "Result's format", base.DEC, FORMATS) },
    { 1, 1, field("uint8", "target.fraction_bits", "Result's fraction bits") },
    { 2, 2, field("uint16", "target.rounding", "Rounding", base.DEC, ROUNDINGS) },
}
local BATCH = {
    { 4, 2, field("uint16", "reduce.count", "Reductions") },
    { 6, 2, field("uint16", "reduce.terms", "Terms in each") },
}
local RESULT = {
    { 0, 8, field("uint64", "result.bits", "Result", base.HEX) },
    { 8, 4, field("uint32", "result.outcome", "Outcome", base.DEC, OUTCOMES) },
}
local count_field = field("uint16", "count", "Count")
local TRANSFER = {
    { 0, 2, field("uint16", "space", "Space", base.DEC, SPACES) },
    { 2, 2, count_field },
    { 4, 4, field("uint32", "address", "Address") },
}
-- The three numbers that start a request to the lanes.
local PREFIXES = {
    [WRITE] = TRANSFER,
    [FETCH] = TRANSFER,
    [LOAD] = {
        { 0, 2, field("uint16", "load.rounding", "Rounding", base.DEC, ROUNDINGS) },
        { 2, 2, count_field },
        { 4, 4, field("uint32", "load.inputs", "Inputs of each pass") },
    },
    [RUN] = {
        { 0, 2, field("uint16", "run.passes", "Passes") },
        { 2, 2, count_field },
        { 4, 4, field("uint32", "run.position", "Position of the first output") },
    },
}
local word_field = field("uint32", "word", "Word", base.HEX)
local instruction_field = field("string", "instruction", "Instruction")
local code_field = field("uint16", "instruction.code", "Code", base.DEC, CODES)
local payload_field = field("bytes", "payload", "Payload")
local terms_field = field("uint16", "terms", "Terms")
local crc_field = field("uint32", "crc", "CRC-32", base.HEX)
exacta.fields = fields

local damaged = ProtoExpert.new("exacta.damaged", "Damaged frame", expert.group.CHECKSUM, expert.severity.ERROR)
local refused = ProtoExpert.new("exacta.refused", "Refused", expert.group.RESPONSE_CODE, expert.severity.WARN)
exacta.experts = { damaged, refused }

local CRC_TABLE = {}
for byte = 0, 255 do
    local crc = byte
    for _ = 1, 8 do
        crc = bit.bxor(bit.rshift(crc, 1), bit.band(crc, 1) == 1 and 0xEDB88320 or 0)
    end
    CRC_TABLE[byte] = crc
end

local function crc32(text)
    local crc = bit.bnot(0)
    for index = 1, #text do
        crc = bit.bxor(bit.rshift(crc, 8), CRC_TABLE[bit.band(bit.bxor(crc, text:byte(index)), 0xFF)])
    end
    return bit.bnot(crc) % 2 ^ 32
end

local destination, source = Field.new("eth.dst"), Field.new("eth.src")

-- Shows the fields of a layout that lie inside the range.
local function show(tree, range, layout)
    for _, place in ipairs(layout) do
        if place[1] + place[2] <= range:len() then
            tree:add_le(place[3], range:range(place[1], place[2]))
        end
    end
end

-- Shows the CRC, which also covers Ethernet's header, and says what is wrong, if anything.
local function find_damage(tree, frame, length)
    local covered = HEADER_LEN + 4 * math.ceil(length / 4)
    if length > MAX_PAYLOAD_LEN or covered + 4 > frame:len() then
        return "wrong length"
    end
    tree:add_le(crc_field, frame(covered, 4))
    local ethernet = destination().range:raw() .. source().range:raw() .. "\x88\xB5"
    if crc32(ethernet .. frame:raw(0, covered)) ~= frame(covered, 4):le_uint() then
        return "wrong CRC"
    end
end

-- Writes a reference such as memory[4+X]. Its top bit chooses between two spaces.
local function reference(bits, plain, marked)
    local index = ({ [0] = "", "+X", "+Y", "+Z" })[math.floor(bits / 0x2000) % 4]
    return ("%s[%d%s]"):format(bits < 0x8000 and plain or marked or "?", bits % 0x2000, index)
end

local function destination_text(bits)
    return bits < 0x8000 and reference(bits, "memory") or ("output of %d lanes"):format(bits - 0x8000)
end

local function disassemble(range)
    local f = {}
    for index = 0, 5 do
        f[index] = range:range(2 * index, 2):le_uint()
    end
    local name = CODES[f[0]]
    if name == "add" or name == "subtract" then
        local a, b = reference(f[2], "memory"), reference(f[3], "memory", "input")
        return ("%s %d of %s by %d * %s by %d"):format(name, f[1], a, f[4], b, f[5])
    elseif name == "repeat" then
        return ("repeat %d with X+%d Y+%d Z+%d"):format(f[1], f[2], f[3], f[4])
    end
    local operands = ({
        ["round"] = "round",
        ["round total"] = "round " .. reference(f[2], "total"),
        ["divide"] = ("divide %s / %s"):format(reference(f[2], "memory"), reference(f[3], "memory")),
        ["root"] = "root " .. reference(f[2], "memory"),
    })[name]
    return operands and operands .. " to " .. destination_text(f[1]) or name or "code " .. f[0]
end

local function show_lane_payload(tree, payload, operation, reply)
    local start = reply and 0 or 8
    if not reply then
        show(tree, payload, PREFIXES[operation])
    end
    if operation == LOAD then
        for offset = start, payload:len() - INSTRUCTION_LEN, INSTRUCTION_LEN do
            local range = payload:range(offset, INSTRUCTION_LEN)
            tree:add(instruction_field, range, disassemble(range)):add_le(code_field, range:range(0, 2))
        end
    else
        for offset = start, payload:len() - 4, 4 do
            tree:add_le(word_field, payload:range(offset, 4))
        end
    end
end

local function show_payload(tree, payload, operation, reply)
    if PREFIXES[operation] then
        show_lane_payload(tree, payload, operation, reply)
    elseif reply and operation == HELLO then
        show(tree, payload, DESCRIPTION)
    elseif reply and operation == READ then
        show(tree, payload, STATE)
    elseif reply and (operation == ROUND or operation == REDUCE) then
        for offset = 0, payload:len() - 12, 12 do
            show(tree, payload:range(offset, 12), RESULT)
        end
    elseif operation == ROUND or operation == REDUCE then
        show(tree, payload, TARGET)
        show(tree, payload, BATCH)
    end
end

-- What a request to the lanes asks for, from its three numbers.
local function lane_summary(frame, operation, length)
    local first, count = frame(HEADER_LEN, 2):le_uint(), frame(HEADER_LEN + 2, 2):le_uint()
    local third = frame(HEADER_LEN + 4, 4):le_uint()
    if operation == LOAD then
        return ("%d instructions in %s"):format(count, FORMATS[frame(22, 1):uint()] or "?")
    elseif operation == RUN then
        return ("%d inputs, %d passes, %d outputs"):format(math.floor(length / 4) - 2, first, count)
    end
    return ("%d words of %s at %.0f"):format(count, SPACES[first] or "?", third)
end

local function summary(frame, operation, reply)
    local name = OPERATIONS[operation] or "operation " .. operation
    local status, sequence = frame(4, 1):uint(), frame(18, 4):le_uint()
    if reply then
        return ("%s: %s, next %d"):format(name, STATUSES[status] or "status " .. status, sequence)
    end
    local length = frame(2, 2):le_uint()
    if PREFIXES[operation] and length >= 8 then
        return ("%s %d, %s"):format(name, sequence, lane_summary(frame, operation, length))
    end
    local terms = ("%s %s"):format(FORMATS[frame(22, 1):uint()] or "?", KINDS[frame(24, 1):uint()] or "?")
    if operation >= ACCUMULATE and operation <= ROUND then
        return ("%s %d, context %d, %s"):format(name, sequence, frame(5, 1):uint(), terms)
    end
    return operation == REDUCE and name .. ", " .. terms or name
end

function exacta.dissector(frame, info, root)
    info.cols.protocol = "Exacta"
    local tree = root:add(exacta, frame())
    show(tree, frame(), HEADER)
    local length = frame:len() >= HEADER_LEN and frame(2, 2):le_uint() or 0
    local damage = find_damage(tree, frame, length)
    if damage then
        tree:add_proto_expert_info(damaged, "Damaged frame: " .. damage)
        info.cols.info = "damaged: " .. damage
        return
    end

    local operation, reply = frame(1, 1):uint() % 0x80, frame(1, 1):uint() >= 0x80
    info.cols.info = summary(frame, operation, reply)
    if reply and frame(4, 1):uint() >= 2 then
        tree:add_proto_expert_info(refused)
    end
    local size, kind = SIZES[frame(22, 1):uint()], frame(24, 1):uint()
    if operation == ACCUMULATE and not reply and size and KINDS[kind] then
        tree:add(terms_field, math.floor(length / (size * kind))):set_generated()
    end
    if length > 0 then
        local payload = frame(HEADER_LEN, length)
        show_payload(tree:add(payload_field, payload), payload, operation, reply)
    end
end

DissectorTable.get("ethertype"):add(ETHERTYPE, exacta)

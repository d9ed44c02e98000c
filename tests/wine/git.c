/* git.exe for Wine: hands its arguments, surroundings and streams to relay.py, which runs Linux git.
 *
 * A frame is a channel and a length, four bytes each, and that many bytes. The first three frames
 * are the command line, the folder and the environment, in UTF-16. Then the channel is the number
 * of a stream, and an empty frame ends the input. The last frame that comes back is the exit code.
 *
 * The suite starts it many thousands of times, so it does without the C runtime.
 */
#include <winsock2.h>
#include <windows.h>

enum { INPUT_CHANNEL, OUTPUT_CHANNEL, ERROR_CHANNEL, EXIT_CHANNEL };
enum { PIECE = 65536, NO_RELAY = 128 };

struct header { DWORD channel, size; };

static SOCKET relay;

static void send_frame(DWORD channel, const void *data, DWORD size) {
    struct header header = {channel, size};
    WSABUF parts[] = {{sizeof header, (char *)&header}, {size, (char *)data}};
    DWORD sent;
    WSASend(relay, parts, 2, &sent, 0, NULL, NULL);
}

static void receive(void *data, DWORD size) {
    for (DWORD done = 0; done < size;) {
        int got = recv(relay, (char *)data + done, size - done, 0);
        if (got <= 0) ExitProcess(NO_RELAY);
        done += got;
    }
}

static void send_request(void) {
    static WCHAR folder[32768];
    WCHAR *line = GetCommandLineW(), *variables = GetEnvironmentStringsW(), *end = variables;
    while (*end) end += lstrlenW(end) + 1;
    send_frame(INPUT_CHANNEL, line, lstrlenW(line) * sizeof(WCHAR));
    send_frame(INPUT_CHANNEL, folder, GetCurrentDirectoryW(32768, folder) * sizeof(WCHAR));
    send_frame(INPUT_CHANNEL, variables, (end - variables) * sizeof(WCHAR));
}

static DWORD WINAPI send_input(void *input) {
    static char piece[PIECE];
    DWORD size;
    while (ReadFile(input, piece, PIECE, &size, NULL) && size) send_frame(INPUT_CHANNEL, piece, size);
    send_frame(INPUT_CHANNEL, piece, 0);
    return 0;
}

void start(void) {
    static char piece[PIECE];
    static WSADATA unused;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    BOOL yes = TRUE;

    WSAStartup(MAKEWORD(2, 2), &unused);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    relay = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(relay, IPPROTO_TCP, TCP_NODELAY, (char *)&yes, sizeof yes);
    if (connect(relay, (struct sockaddr *)&address, sizeof address)) ExitProcess(NO_RELAY);
    send_request();
    CreateThread(NULL, 0, send_input, GetStdHandle(STD_INPUT_HANDLE), 0, NULL);

    for (;;) {
        struct header header;
        DWORD written;
        receive(&header, sizeof header);
        receive(piece, header.size);
        if (header.channel == EXIT_CHANNEL) ExitProcess((BYTE)piece[0]);
        DWORD stream = header.channel == OUTPUT_CHANNEL ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE;
        if (!WriteFile(GetStdHandle(stream), piece, header.size, &written, NULL)) ExitProcess(141);
    }
}

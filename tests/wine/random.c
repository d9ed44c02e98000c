/* bcryptprimitives.dll, which Wine 8 lacks and every extension written in Rust needs. */
#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *data, SIZE_T size) {
    return RtlGenRandom(data, size);
}

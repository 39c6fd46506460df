const REMEDIES = {
  NotAllowedError:
    "The microphone is blocked. Allow it for this page with the icon beside the address, " +
    "and for the browser in the system's privacy settings. Then try again.",
  NotFoundError: "No microphone was found. Connect one, then try again.",
  NotReadableError:
    "The microphone is in use or switched off. Close the program that has it, then try again.",
  insecure:
    "Browsers record only on localhost or over HTTPS. Open Sayso on its own machine, " +
    "or set SAYSO_TLS_CERT and SAYSO_TLS_KEY.",
};

const remedyFor = (error) =>
  REMEDIES[error.name] ?? `The microphone could not be opened (${error.message}).`;


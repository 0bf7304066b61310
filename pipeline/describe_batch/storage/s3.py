"""S3, and servers that speak it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import botocore.session
import tenacity
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from describe_batch.storage.bucket import ABSENT, ConflictError, Head, Listed

_CHECKSUM = "describe-batch-md5"
_LARGEST_SINGLE_UPLOAD = 2**30
_PART_BYTES = 32 * 2**20
_MOST_PARTS = 9000
_ATTEMPTS = 5


class S3Bucket:
    def __init__(self, name: str) -> None:
        self._name, self._unquotes_etags = name, False
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        with _as_os_error():
            session = botocore.session.get_session()
            config = Config(
                signature_version=None if session.get_credentials() else UNSIGNED,
                max_pool_connections=64,
                connect_timeout=10,
                retries={"mode": "standard"},
                # Many servers other than Amazon's do not know the newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            )
            # The client follows a redirect to the bucket's own region.
            self._client = session.create_client(
                "s3",
                region_name=os.environ.get("AWS_REGION") or None,
                endpoint_url=f"https://{endpoint}" if endpoint and "//" not in endpoint else None,
                config=config,
            )

    def head(self, key: str) -> Head | None:
        with suppress(FileNotFoundError), _as_os_error():
            return _head(self._client.head_object(Bucket=self._name, Key=key))
        return None

    def list(self, prefix: str) -> Iterator[Listed]:
        pages = self._client.get_paginator("list_objects_v2")
        with _as_os_error():
            for page in pages.paginate(Bucket=self._name, Prefix=prefix, Delimiter="/"):
                for folder in page.get("CommonPrefixes", ()):
                    yield Listed(folder["Prefix"])
                for found in page.get("Contents", ()):
                    yield Listed(found["Key"], found["Size"], found["LastModified"].timestamp())

    def download(self, key: str, target: IO[bytes]) -> Head:
        with _as_os_error():
            response = self._client.get_object(Bucket=self._name, Key=key)
            shutil.copyfileobj(response["Body"], target, 2**20)
        return _head(response)

    def upload(self, key: str, source: IO[bytes], checksum: str, replacing: str | None) -> str:
        with _as_os_error():
            try:
                return self._upload(key, source, checksum, self._condition(replacing))
            except ClientError as error:
                if replacing and _status(error) == 404:
                    raise ConflictError("The object has been removed.") from None
                if _status(error) == 501:  # a server without conditional writes
                    return self._upload(key, source, checksum, {})
                found = self.head(key) if replacing and _status(error) == 412 else None
                if not found or found.version != replacing:
                    raise
            # Ceph and DigitalOcean Spaces refuse an ETag that has its quotation marks.
            self._unquotes_etags = True
            return self._upload(key, source, checksum, self._condition(replacing))

    def delete(self, key: str) -> None:
        with _as_os_error():
            self._client.delete_object(Bucket=self._name, Key=key)

    def _condition(self, replacing: str | None) -> dict[str, str]:
        if replacing is None:
            return {}
        if replacing == ABSENT:
            return {"IfNoneMatch": "*"}
        return {"IfMatch": replacing.strip('"') if self._unquotes_etags else replacing}

    # Two operations on one key have met. The condition then decides which one stands.
    @tenacity.retry(
        retry=tenacity.retry_if_exception(
            lambda e: isinstance(e, ClientError) and _status(e) == 409
        ),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=tenacity.wait_exponential(0.2),
        reraise=True,
    )
    def _upload(self, key: str, source: IO[bytes], checksum: str, condition: dict[str, Any]) -> str:
        place, metadata = {"Bucket": self._name, "Key": key}, {_CHECKSUM: checksum}
        size = source.seek(0, os.SEEK_END)
        source.seek(0)
        if size <= _LARGEST_SINGLE_UPLOAD:
            done = self._client.put_object(
                **place, **condition, Body=source, ContentMD5=checksum, Metadata=metadata
            )
            return str(done["ETag"])
        started = self._client.create_multipart_upload(**place, Metadata=metadata)
        place["UploadId"] = started["UploadId"]
        parts: list[dict[str, Any]] = []
        try:
            while data := source.read(max(_PART_BYTES, size // _MOST_PARTS)):
                part = self._client.upload_part(**place, PartNumber=len(parts) + 1, Body=data)
                parts.append({"PartNumber": len(parts) + 1, "ETag": part["ETag"]})
            done = self._client.complete_multipart_upload(
                **place, **condition, MultipartUpload={"Parts": parts}
            )
        except BaseException:
            with suppress(BotoCoreError, ClientError):
                self._client.abort_multipart_upload(**place)
            raise
        return str(done["ETag"])


def _head(response: dict[str, Any]) -> Head:
    metadata = {name.lower(): value for name, value in response.get("Metadata", {}).items()}
    return Head(response.get("ContentLength", 0), response["ETag"], metadata.get(_CHECKSUM))


def _status(error: ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        # The rest of an error can quote the key's id and the request's signature.
        status, code = _status(error), error.response.get("Error", {}).get("Code")
        message = f"S3 answered HTTP {status} ({code})."
        headers = error.response.get("ResponseMetadata", {}).get("HTTPHeaders", {})
        if status in (301, 400) and (region := headers.get("x-amz-bucket-region")):
            message += f" The bucket is in another region: set AWS_REGION to {region}."
        if status == 404 and code != "NoSuchBucket":
            raise FileNotFoundError(message) from None
        if status == 403:
            raise PermissionError(f"{message} Check the credentials and their policy.") from None
        raise (ConflictError if status == 412 else OSError)(message) from None
    except (BotoCoreError, ValueError) as error:
        raise OSError(str(error)) from None
